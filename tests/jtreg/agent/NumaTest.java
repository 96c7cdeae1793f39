/*
 * @test
 * @summary A heap whose pages the collector moves between NUMA nodes is not taken to keep them
 * @library /lib
 * @build sunda.test.*
 * @run main NumaTest
 */

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.stream.IntStream;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Machine;
import sunda.test.Run;

public class NumaTest {
    static class Program {
        public static void main(String[] args) {
            System.out.println(ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).getVMOption("UseNUMA").getValue());
            int[] values = IntStream.range(0, 9999).toArray();
            System.out.println(IntStream.range(0, values.length).parallel().map(i -> values[i] * i).sum()); // site: sum
        }
    }

    /** An agent that can only lock pages works in place if it may lock them for good, and otherwise on a copy. */
    static boolean locksForGood(boolean numa) throws Exception {
        Run run = Launch.of(Program.class)
                .flags("-XX:+UseParallelGC", "-Xms64m", "-Xmx64m", numa ? "-XX:+UseNUMA" : "-XX:-UseNUMA")
                .environment("LD_LIBRARY_PATH", Machine.build().resolve("two-nodes") + ":" + Machine.build().resolve("hsa-sim"))
                .environment("HSA_SIM_MACHINE", "shifted")
                .compareOn("hsa");
        Check.that(run.output().stdout().startsWith(numa + "\n"), "UseNUMA is not as asked for");
        run.site("sum").items().assertOffloaded();
        return run.site("sum").json().get("bytesCopied").getAsLong() == 0;
    }

    public static void main(String[] args) throws Exception {
        Check.that(locksForGood(false), "a heap of one size was copied");
        Check.that(!locksForGood(true), "pages that the collector replaces were locked for good");
    }
}
