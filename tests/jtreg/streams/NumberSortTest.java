import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Run;
import sunda.test.Site;

/*
 * @test
 * @summary A mirrored device sorts primitives. The order is right too where it takes only a part of them.
 * @library /lib
 * @build sunda.test.*
 * @run main NumberSortTest
 */
public class NumberSortTest {
    static final int N = 3_000_017;
    static final int ROUNDS = 3;

    static class Program {
        public static void main(String[] args) {
            long[] numbers = new long[N];
            SplittableRandom random = new SplittableRandom(3);
            Arrays.setAll(numbers, i -> random.nextLong());
            for (int round = 0; round < ROUNDS; round++) {
                numbers[round] = round;
                System.out.println(Arrays.hashCode(Arrays.stream(numbers).parallel().sorted().toArray()));
            }
        }
    }

    /** Its one array takes most of the heap. */
    static class Crowded {
        public static void main(String[] args) {
            System.out.println(Arrays.hashCode(LongStream.range(0, 8_000_000).parallel().map(i -> i * i % 1001).sorted().toArray()));
        }
    }

    public static void main(String[] args) throws Exception {
        Launch.of(Crowded.class).flags("-Xmx100m", "-XX:+UseG1GC", "-XX:+ExitOnOutOfMemoryError", "-XX:ActiveProcessorCount=4")
                .compareOn("cpu:mirrored");
        Launch.of(Program.class).compareOn("cpu:mirrored").siteNamed("sorted").items().assertExactly(ROUNDS * N, 0, 0);
        Run inPieces = Launch.of(Program.class).switches("GPUOffloadDeviceMemory=64m").compareOn("cpu:mirrored");
        inPieces.siteNamed("sorted").items().assertExactly(ROUNDS * N, 0, 0);
        Launch.of(Program.class).switches("GPUOffloadForcedHandOver=5").compareOn("cpu:mirrored");
        List<Site> onCpu = Launch.of(Program.class).compareOn("cpu").sites();
        Check.that(onCpu.stream().noneMatch(site -> site.name().equals("sorted")), "a sort is a site where no device can sort");
    }
}
