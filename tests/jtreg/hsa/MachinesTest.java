/*
 * @test
 * @summary Each simulated machine gives Java's answer, in place where its memory allows
 * @library /lib
 * @build sunda.test.* Simulator Workload
 * @run main MachinesTest
 */

import java.util.Set;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Run;

public class MachinesTest {
    private static final String[] FIXED_HEAP = {"-Xms64m", "-Xmx64m"};

    private static Launch on(String machine, String... parts) {
        return Simulator.launch(machine, Workload.class, parts);
    }

    private static void assertInPlace(Launch launch, String device) throws Exception {
        Run run = launch.compareOn(device).assertEachSiteOffloaded();
        Check.equal(0L, Simulator.bytesCopied(run), "bytes copied");
    }

    private static void assertMirrored(Launch launch, String device) throws Exception {
        Run run = launch.compareOn(device).assertEachSiteOffloaded();
        Check.that(Simulator.bytesCopied(run) > 0, "a mirror needs copies");
    }

    static void noCopiesOnAnApu() throws Exception {
        Run run = on("apu", Simulator.EVERYTHING).compareOn("hsa").assertEachSiteOffloaded();
        run.items().assertSomeResumed();
        Check.equal(0L, Simulator.bytesCopied(run), "bytes copied");
    }

    static void aFixedHeapIsSharedWhole() throws Exception {
        assertInPlace(on("svm", "flat", "linked").flags(FIXED_HEAP), "hsa");
        assertInPlace(on("shifted", Simulator.EVERYTHING).flags(FIXED_HEAP), "hsa");
    }

    static void aGrowingHeapIsSharedOnlyWhereNoKernelCanStray() throws Exception {
        assertInPlace(on("svm", "flat", "resumed"), "hsa");
        assertMirrored(on("svm", "linked"), "hsa");
        assertMirrored(on("shifted", "flat"), "hsa");
    }

    static void eachAgentIsADevice() throws Exception {
        Launch launch = on("two", "flat");
        for (String device : new String[] {"hsa:0", "hsa:1"}) {
            Run run = launch.compareOn(device).assertEachSiteOffloaded();
            Check.equal(Set.of(device), run.sites().get(0).json().getAsJsonObject("devices").keySet(), "devices");
            Check.equal(device.equals("hsa:1"), Simulator.bytesCopied(run) > 0, "copies on " + device);
        }
        Check.contains(launch.on("hsa:2").output().stderr(), "this machine has only hsa:0, hsa:1");
    }

    public static void main(String[] arguments) throws Exception {
        noCopiesOnAnApu();
        assertMirrored(on("discrete", Simulator.EVERYTHING), "hsa");
        aFixedHeapIsSharedWhole();
        aGrowingHeapIsSharedOnlyWhereNoKernelCanStray();
        eachAgentIsADevice();
    }
}
