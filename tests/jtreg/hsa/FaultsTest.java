/*
 * @test
 * @summary A device that is missing or fails never costs Java's answer, and the reason is told
 * @library /lib
 * @build sunda.test.* Simulator Workload
 * @run main FaultsTest
 */

import java.nio.file.Files;
import java.nio.file.Path;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Machine;
import sunda.test.Output;
import sunda.test.Run;

public class FaultsTest {
    private static Launch failing(String machine, String fault) {
        return Simulator.launch(machine, Workload.class, "flat", "linked")
                .environment("HSA_SIM_FAULT", fault)
                .switches("+TraceGPUOffload");
    }

    private static void assertJvmTakesOver(Launch launch, String reason) throws Exception {
        Run run = launch.compareOn("hsa");
        run.items().assertNotOffloaded();
        Check.contains(run.output().stderr(), reason);
    }

    /** The first dispatch clears the control block, and the second runs the items. */
    static void aMirroredSliceIsDropped() throws Exception {
        assertJvmTakesOver(failing("discrete", "queue-error:2"), "ILLEGAL_INSTRUCTION");
        assertJvmTakesOver(failing("discrete", "memory-fault:2"), "memory fault at 0xbad000");
    }

    static void aFaultInPlaceIsNotHidden() throws Exception {
        Output output = failing("apu", "memory-fault:2").on("hsa").output();
        Check.that(output.exitCode() != 0 && output.stdout().isEmpty(), "the program went on: " + output);
        Check.contains(output.stderr(), "effects may be partly made");
        Check.contains(output.stderr(), "memory fault at 0xbad000");
    }

    static void shortagesLeaveTheWorkToTheJvm() throws Exception {
        assertJvmTakesOver(failing("discrete", "no-memory:1500000"), "has no room");
        assertJvmTakesOver(failing("shifted", "no-sharing").flags("-Xms64m", "-Xmx64m"), "refuses to lock the heap");
    }

    /** Each try that finds no room gives up its buffers and its queue, and hsa_queue_destroy may never return. */
    static void onlyAFailedQueueIsStopped() throws Exception {
        String stopped = "a queue was stopped";
        String shortage = failing("discrete", "no-memory:1500000").environment("HSA_SIM_TRACE", "1").on("hsa").output().stderr();
        Check.that(shortage.contains("has no room") && !shortage.contains(stopped), shortage);
        Check.contains(failing("discrete", "queue-error:2").environment("HSA_SIM_TRACE", "1").on("hsa").output().stderr(), stopped);
    }

    static void withNoDriver() throws Exception {
        if (Files.exists(Path.of("/dev/kfd"))) {
            Machine.leaveOut("hsa without a driver", "this machine has /dev/kfd");
            return;
        }
        Launch launch = Launch.of(Workload.class, "flat").switches("+TraceGPUOffload");
        Check.contains(launch.compareOn("auto").output().stderr(), "passing over hsa: the HSA runtime did not start");

        Output named = launch.on("hsa").output();
        Check.that(named.exitCode() != 0, "a missing device is an error");
        Check.contains(named.stderr(), "/dev/kfd");
    }

    public static void main(String[] arguments) throws Exception {
        aMirroredSliceIsDropped();
        aFaultInPlaceIsNotHidden();
        shortagesLeaveTheWorkToTheJvm();
        onlyAFailedQueueIsStopped();
        withNoDriver();
    }
}
