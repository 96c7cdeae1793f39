/*
 * @test
 * @summary An exit forced at any bytecode of a kernel, one at a time, leaves the stock JVM's result
 * @library /lib
 * @build sunda.test.* Kernels
 * @run main/timeout=300 ForcedExitTest
 */
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Machine;
import sunda.test.Run;
import sunda.test.Site;

public class ForcedExitTest {
    /** More than any of the kernels has bytecodes. Rounds beyond the last one compile nothing. */
    private static final String ROUNDS = "1500";

    public static void main(String[] args) throws Exception {
        Launch launch = Launch.of("Kernels", ROUNDS).switches("+TraceGPUOffload", "GPUOffloadForcedExit=0");
        for (String device : Machine.devices()) {
            // The records are the same on every device, so the others need only show that they bring them back.
            Run run = launch.switches("GPUOffloadForcedExitStep=" + (device.equals("cpu") ? 1 : 13)).compareOn(device);
            long swept = run.output().stderr().lines().filter(line -> line.contains("has had exits forced throughout")).count();
            Check.equal((long) Kernels.all().size(), swept, device + ", kernels swept to their end");
            for (Site site : run.sites()) {
                site.items().assertSomeResumed();
                Check.equal(null, site.declined(), device + ", " + site.name() + " declined");
            }
        }
    }
}
