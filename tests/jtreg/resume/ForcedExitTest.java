/*
 * @test
 * @summary An exit forced at any bytecode of a kernel, one at a time, leaves the stock JVM's result
 * @library /lib
 * @build sunda.test.* Kernels
 * @run main/timeout=600 ForcedExitTest
 */
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Machine;
import sunda.test.Run;
import sunda.test.Site;

/** Each exit costs a compilation, so the larger kernels are sampled unless jtreg is given -Dsunda.everyExit=true. */
public class ForcedExitTest {
    /** More than any of the kernels has bytecodes. Rounds beyond the last one compile nothing. */
    private static final String ROUNDS = "1500";
    private static final List<String> SMALL = List.of("loops", "calls", "handlers", "reduction");

    static void sweep(String device, int step, List<String> kernels) throws Exception {
        Run run = Launch.of("Kernels", Stream.concat(Stream.of(ROUNDS), kernels.stream()).toArray(String[]::new))
                .flags("-XX:TieredStopAtLevel=1").limit(Duration.ofMinutes(20))
                .switches("+TraceGPUOffload", "GPUOffloadForcedExit=0")
                .switches("GPUOffloadForcedExitStep=" + (Boolean.getBoolean("sunda.everyExit") ? 1 : step)).compareOn(device);
        long swept = run.output().stderr().lines().filter(line -> line.contains("has had exits forced throughout")).count();
        Check.equal((long) kernels.size(), swept, device + ", kernels swept to their end");
        for (Site site : run.sites()) {
            site.items().assertSomeResumed();
            Check.equal(null, site.declined(), device + ", " + site.name() + " declined");
        }
    }

    public static void main(String[] args) throws Exception {
        List<String> all = List.copyOf(Kernels.all().keySet());
        for (String device : Machine.devices()) {
            if (device.equals("cpu")) {
                sweep(device, 1, SMALL);
                sweep(device, 37, all.stream().filter(name -> !SMALL.contains(name)).toList());
            } else {
                sweep(device, 89, all);
            }
        }
    }
}
