import static java.util.stream.Collectors.averagingDouble;
import static java.util.stream.Collectors.averagingInt;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.filtering;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summarizingLong;
import static java.util.stream.Collectors.summingDouble;
import static java.util.stream.Collectors.summingInt;
import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.TreeMap;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import sunda.test.Launch;
import sunda.test.Run;

/*
 * @test
 * @summary Each terminal operation gives the stock result, with the items on a device.
 * @library /lib
 * @build sunda.test.*
 * @run main TerminalsTest
 */
public class TerminalsTest {
    static class Program {
        static final int N = 6000;
        static final Part[] PARTS = IntStream.range(0, N).mapToObj(i -> new Part(i, scramble(i) % 500)).toArray(Part[]::new);

        record Part(int number, int weight) { }

        static int scramble(int i) {
            return i * 0x9E3779B1 >>> 8;
        }

        static IntStream ints() {
            return IntStream.range(0, N).parallel().map(Program::scramble);
        }

        static Stream<Part> parts() {
            return Arrays.stream(PARTS).parallel();
        }

        static void show(Object... results) {
            System.out.println(Arrays.toString(results));
        }

        static void folds() {
            show(ints().sum(), ints().max(), ints().average(), ints().summaryStatistics());
            show(ints().filter(v -> v % 3 == 0).count(), ints().filter(v -> v < 0).min());
            show(ints().map(v -> -v - 1).reduce(0, Math::max), ints().reduce((a, b) -> b));
            // Composing maps x -> m * x + c, each packed into a long, is associative but not commutative.
            show(ints().asLongStream().map(v -> (v | 1) << 32 | v)
                    .reduce(1L << 32, (f, g) -> (f >> 32) * (g >> 32) << 32 | (int) f * (g >> 32) + (int) g & 0xFFFFFFFFL));
            show(ints().asDoubleStream().reduce(Math::min));
        }

        static DoubleStream tenths(double at100, double at200) {
            return IntStream.range(0, N).parallel().mapToDouble(i -> i == 100 ? at100 : i == 200 ? at200 : 0.1);
        }

        /** Without compensation, the tenths would not add up to a round number. */
        static void compensatedSums() {
            double infinity = Double.POSITIVE_INFINITY;
            for (double[] odd : new double[][] {{0.1, 0.1}, {infinity, 1}, {infinity, infinity}, {infinity, -infinity}, {Double.NaN, 1}}) {
                show(Math.abs(tenths(odd[0], odd[1]).sum() - 600) < 3e-13, (float) tenths(odd[0], odd[1]).sum(),
                        (float) tenths(odd[0], odd[1]).average().orElseThrow(), tenths(odd[0], odd[1]).summaryStatistics());
            }
        }

        static void shortCircuits() {
            for (int wanted : new int[] {scramble(5), scramble(N - 1), -1}) {
                show(ints().anyMatch(v -> v == wanted), ints().allMatch(v -> v != wanted), ints().noneMatch(v -> v == wanted));
                show(ints().filter(v -> v == wanted).findAny(), parts().filter(part -> part.weight == wanted % 500).findFirst());
            }
            show(LongStream.range(0, Long.MAX_VALUE).parallel().filter(i -> i % 4099 == 4098).findFirst().isPresent());
        }

        static void arrays() {
            show(Arrays.hashCode(ints().asLongStream().filter(v -> v % 7 > 2).toArray()), ints().filter(v -> v < 0).toArray().length);
            Part[] heavy = parts().filter(part -> part.weight > 400).toArray(Part[]::new);
            show(Arrays.hashCode(heavy), ints().mapToObj(v -> v % 9 == 0 ? null : new Part(v, 1)).toList().hashCode());
            int[] filled = new int[N];
            Arrays.parallelSetAll(filled, i -> i * 3);
            show(Arrays.hashCode(filled));
        }

        static void objects() {
            show(parts().max(Comparator.comparingInt(Part::weight)), parts().min(Comparator.comparingInt(Part::weight)));
            show(ints().boxed().reduce(0, Integer::sum), parts().reduce(0L, (sum, part) -> sum + part.weight, Long::sum));
            show(ints().mapToObj(v -> (Number) (v == 0 ? null : v)).reduce(0, (a, b) -> b == null ? a : b));
            show(ints().mapToObj(v -> new Part(v, 1)).reduce((a, b) -> new Part(a.number, a.weight + b.weight)));
        }

        static void collectors() {
            show(parts().collect(summingInt(Part::weight)), parts().collect(summingDouble(part -> part.weight / 4.0)));
            show(parts().collect(averagingInt(Part::weight)), parts().collect(averagingDouble(Part::number)));
            show(parts().collect(summarizingLong(Part::weight)), parts().collect(filtering(part -> part.weight > 9, counting())));
            show(ints().boxed().collect(toList()).hashCode(), ints().boxed().collect(groupingBy(v -> v % 5, TreeMap::new, counting())));
            show(ints().collect(ArrayList::new, ArrayList::add, ArrayList::addAll).hashCode());
            int[] hash = {0};
            ints().filter(v -> v % 2 == 0).forEachOrdered(v -> hash[0] = 31 * hash[0] + v);
            show(hash[0]);
        }

        public static void main(String[] args) {
            folds();
            compensatedSums();
            shortCircuits();
            arrays();
            objects();
            collectors();
        }
    }

    public static void main(String[] args) throws Exception {
        // The small heap makes windows shorter than the streams.
        Launch launch = Launch.of(Program.class).flags("-Xmx64m");
        for (Run run : launch.compareOnEachDevice()) run.assertEachSiteOffloaded();
        // A first call under this policy is the JVM's, but not the stock implementation's.
        launch.switches("GPUOffloadPolicy=adaptive").compareOn("cpu");
    }
}
