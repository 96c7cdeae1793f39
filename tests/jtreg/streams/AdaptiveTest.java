import com.google.gson.JsonObject;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import sunda.test.Check;
import sunda.test.Items;
import sunda.test.Launch;
import sunda.test.Run;

/*
 * @test
 * @summary The default policy hands a long call over in its middle, compiles only what repays it, and learns for the next run.
 * @library /lib
 * @build sunda.test.*
 * @run main AdaptiveTest
 */
public class AdaptiveTest {
    static final long N = 4_000_000;

    static class Program {
        /** Joins two ranges that meet, each packed as its start and end. An item that is lost, repeated or misplaced spoils it. */
        static long join(long left, long right) {
            return (int) left == right >> 32 ? left >> 32 << 32 | right & 0xFFFFFFFFL : -1;
        }

        /** The same number, after much work. */
        static long slowly(long i) {
            long scrambled = i;
            for (int k = 0; k < 1000; k++) scrambled ^= i * (k / 2);
            return scrambled;
        }

        public static void main(String[] args) {
            long all = LongStream.range(0, N).parallel().map(i -> slowly(i) << 32 | i + 1) // site: long
                    .reduce(Program::join).orElseThrow();
            long[] rare = LongStream.range(0, N / 8).parallel().filter(i -> slowly(i) % 100_000 == 7).toArray(); // site: filtered
            System.out.print(Arrays.equals(rare, LongStream.range(0, 5).map(i -> i * 100_000 + 7).toArray()) + " ");
            System.out.println(all + " " + IntStream.range(0, 100).parallel().map(i -> i * 2).sum()); // site: short
        }
    }

    public static void main(String[] args) throws Exception {
        // The interpreter would take minutes, so that any device wins on any machine.
        Launch launch = Launch.of(Program.class).flags("-Xint").switches("GPUOffloadPolicy=adaptive", "+TraceGPUOffload");
        int gains = 0;
        for (String device : new String[] {"auto", "cpu:mirrored"}) {
            Run run = launch.on(device);
            Check.equal("true " + N + " 9900", run.output().assertSuccess().stdout().strip(), "output");
            Items items = run.site("long").items().assertDeviceShareAbove(0.5);
            Check.that(items.jvm() > 0 && items.total() == N, "the JVM begins, and each item counts once: " + items);
            Check.that(run.output().stderr().contains("goes to the device: " + N + " items take"), run.output().stderr());
            gains += gainsShownAt(run, "long") + gainsShownAt(run, "filtered");
            Check.equal(N / 8, run.site("filtered").items().assertDeviceShareAbove(0).total(), "items");
            run.site("short").items().assertExactly(0, 0, 100);
            Check.equal(0, run.site("short").json().get("compilations").getAsInt(), "compilations");
        }
        Check.that(gains > 0, "the report shows no gain");
        learnsForTheNextRun();
        triesBesideTheJvm();

        Run run = Launch.of(NewThreadLocals.class).flags("-Xint").switches("GPUOffloadPolicy=adaptive", "+TraceGPUOffload").on("cpu");
        Check.equal("250250000", run.output().assertSuccess().stdout().strip(), "output");
        run.sites().get(0).items().assertDeviceShareAbove(0);
        // A preparation that looks before any item has run finds no value, and compiles nothing.
        List<String> steps = run.output().stderr().lines().filter(line -> line.matches(".*(prepares|compiled for) cpu.*"))
                .dropWhile(line -> line.contains("prepares")).limit(10).toList();
        Check.equal(1, steps.size(), "the first kernel serves all later calls: " + steps);
    }

    /** On a busy machine a trial can be held up, so that the items' work seems to change. The report then claims nothing. */
    private static int gainsShownAt(Run run, String site) throws Exception {
        JsonObject measured = run.site(site).json().getAsJsonArray("measured").get(0).getAsJsonObject();
        Check.that(!measured.get("chosen").getAsString().equals("the JVM"), "" + measured);
        if (measured.get("speedUp").isJsonNull()) return 0;
        Check.that(measured.get("speedUp").getAsDouble() > 1, "" + measured);
        return 1;
    }

    static class FewItems {
        static final int ITEMS = 256;

        public static void main(String[] args) {
            int[] runs = new int[ITEMS];
            long all = IntStream.range(0, ITEMS).parallel().mapToLong(i -> {
                long same = i;
                for (int round = 0; round < 5000; round++) same = Program.slowly(same);
                runs[i]++;
                return same << 32 | i + 1;
            }).reduce(Program::join).orElseThrow();
            System.out.println(all + " " + Arrays.stream(runs).allMatch(count -> count == 1));
        }
    }

    /** The thread that makes the trial leaves its own leaf half done. */
    private static void triesBesideTheJvm() throws Exception {
        Run run = Launch.of(FewItems.class).flags("-Xint", "-XX:ActiveProcessorCount=8")
                .switches("GPUOffloadPolicy=adaptive", "+TraceGPUOffload").on("cpu:mirrored");
        Check.equal(FewItems.ITEMS + " true", run.output().assertSuccess().stdout().strip(), "output");
        Check.that(run.output().stderr().contains("beside the JVM"), run.output().stderr());
        Items items = run.sites().get(0).items().assertDeviceShareAbove(0);
        Check.that(items.jvm() > 0 && items.total() == FewItems.ITEMS, "each item counts once: " + items);
    }

    /** No thread has a value when a call begins. */
    static class NewThreadLocals {
        public static void main(String[] args) {
            long total = 0;
            for (int call = 0; call < 500; call++) {
                ThreadLocal<Long> offset = ThreadLocal.withInitial(() -> 1L);
                total += LongStream.range(0, 1000).parallel().map(i -> offset.get() + Program.slowly(i)).sum();
            }
            System.out.println(total);
        }
    }

    static class Repeats {
        public static void main(String[] args) {
            long total = 0;
            for (int call = 0; call < 1000; call++) total += LongStream.range(0, 1000).parallel().map(i -> Program.slowly(i)).sum();
            System.out.println(total);
        }
    }

    /** A run that has compiled for a device and used it leaves the next one nothing to wait for. */
    private static void learnsForTheNextRun() throws Exception {
        Launch launch = Launch.of(Repeats.class).flags("-Xint")
                .switches("GPUOffloadPolicy=adaptive", "+TraceGPUOffload", "GPUOffloadCache=" + Path.of("cache").toAbsolutePath());
        double[] waited = new double[2];
        for (int k = 0; k < waited.length; k++) {
            Run run = launch.on("cpu");
            Check.equal("499500000", run.output().assertSuccess().stdout().strip(), "output");
            Matcher line = Pattern.compile("prepares cpu: calls have taken ([0-9.]+) ms").matcher(run.output().stderr());
            Check.that(line.find(), run.output().stderr());
            waited[k] = Double.parseDouble(line.group(1));
            run.sites().get(0).items().assertDeviceShareAbove(0);
            Check.equal(k > 0, run.sites().get(0).json().get("cacheHits").getAsInt() > 0, "a kernel from the cache");
        }
        Check.that(waited[1] < waited[0] / 2, "milliseconds before compiling: " + Arrays.toString(waited));
    }
}
