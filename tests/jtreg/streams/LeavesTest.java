import static java.util.stream.Collectors.averagingDouble;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.summarizingDouble;
import static java.util.stream.Collectors.summingDouble;

import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.RandomAccess;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Run;

/*
 * @test
 * @summary Results that show the stock stream's leaves, their order or their tree are the stock JVM's, wherever the items run.
 * @library /lib
 * @build sunda.test.*
 * @run main LeavesTest
 */
public class LeavesTest {
    static final int N = 5003;

    static int scramble(int i) {
        return i * 0x9E3779B1 >> 8;
    }

    static void show(Object... results) {
        System.out.println(Arrays.deepToString(results));
    }

    static void inPool(int threads, Runnable job) {
        CompletableFuture.runAsync(job, new ForkJoinPool(threads)).join();
    }

    static class Program {
        static final ThreadLocal<StringBuilder> SCRATCH = ThreadLocal.withInitial(StringBuilder::new);

        static final class Candidate {
            final int id;
            int score;

            Candidate(int id) {
                this.id = id;
            }
        }

        static final class Candidates extends AbstractList<Candidate> implements RandomAccess {
            @Override
            public Candidate get(int i) {
                return new Candidate(i);
            }

            @Override
            public int size() {
                return N;
            }
        }

        static IntStream ints() {
            return IntStream.range(0, N).parallel().map(LeavesTest::scramble);
        }

        static DoubleStream reals() {
            return ints().mapToDouble(v -> 1.0 / (v | 1) + v % 3 * 1e3);
        }

        static void floatingSums() {
            show(reals().sum(), reals().reduce(0, Double::sum), reals().average(), reals().summaryStatistics().getSum());
            show(reals().skip(77).limit(4000).reduce(0, Double::sum), reals().filter(x -> x > 0).skip(5).map(x -> x / 3).count());
            show(ints().boxed().collect(summingDouble(v -> v * 0.1)), ints().boxed().collect(averagingDouble(v -> v * 0.1)),
                    ints().boxed().collect(summarizingDouble(v -> v * 0.1)).getSum());
            show(reals().boxed().reduce(0.5, Double::sum), ints().boxed().reduce(0.0, (sum, v) -> sum + 1.0 / (v | 1), Double::sum));
        }

        static void otherOperators() {
            show(ints().reduce(10, Integer::sum), ints().reduce(0, (sum, v) -> sum + Math.abs(v % 100)), ints().reduce((a, b) -> a - b));
            show(ints().asLongStream().reduce(3, (a, b) -> a ^ b), ints().boxed().reduce(7L, (sum, v) -> sum * 2 + v, Long::sum));
            show(ints().boxed().reduce(7, (most, v) -> Math.max(most, v % 1000), Integer::max));
            show(ints().reduce(5, (a, b) -> (b & 15) > (a & 15) ? b : a), ints().reduce(15, (a, b) -> (a & 15) > (b & 15) ? a : b));
            show(ints().asLongStream().reduce((a, b) -> Math.abs(a >> 20) <= Math.abs(b >> 20) ? a : b),
                    ints().reduce((a, b) -> (a & 7) > (b & 3) ? a : b), ints().reduce((a, b) -> a - b > b - a ? a : b));
            show(ints().boxed().max((a, b) -> Math.abs(a - b) < 99_999 ? 0 : Integer.compare(a, b)));
            show(ints().filter(v -> v % 500 == 0)
                    .collect(StringBuilder::new, StringBuilder::append, (a, b) -> a.append("|" + b)).toString());
        }

        static void wholeItems() {
            double[] scores = reals().toArray();
            show(IntStream.range(0, N).parallel().boxed().max(Comparator.comparingDouble(i -> scores[i])),
                    IntStream.range(0, N).parallel().boxed().min(Comparator.comparingInt(i -> i % 7)));
            show(StreamSupport.stream(Arrays.spliterator(scores), true).map(x -> -x).max(Double::compare));
            Candidate best = new Candidates().parallelStream().peek(each -> each.score = scramble(each.id))
                    .max(Comparator.comparingInt(each -> each.score)).orElseThrow();
            show(best.id, best.score);
            show(ints().mapToObj(v -> new double[] {Math.random()}).reduce((a, b) -> a[0] < b[0] ? a : b).orElseThrow()[0] < 0.5);
            LongAdder seen = new LongAdder();
            show(ints().peek(v -> seen.increment()).skip(100).sum(), seen.sum());
            show(ints().peek(v -> seen.increment()).skip(100).toArray().length, seen.sum());
        }

        static CharSequence line(int i) {
            int hash = i;
            for (int k = 0; k < 9 + i % 3; k++) hash = scramble(hash);
            StringBuilder line = SCRATCH.get();
            line.setLength(0);
            return line.append(hash);
        }

        static void resumedItems() {
            show(IntStream.range(0, N).parallel().mapToObj(i -> line(i)).collect(joining(",")).hashCode()); // site: scratch
            List<List<String>> rows = Stream.<List<String>>generate(ArrayList::new).limit(64).toList();
            IntStream.range(0, 8192).parallel().forEach(i -> rows.get(i >> 7).add(line(i).toString())); // site: rows
            show(rows.hashCode());
        }

        public static void main(String[] args) {
            for (int threads : new int[] {2, 3, 7}) {
                inPool(threads, () -> {
                    floatingSums();
                    otherOperators();
                    wholeItems();
                    resumedItems();
                });
            }
            inPool(1, () -> {
                show(reals().unordered().sum(), ints().filter(v -> v > 0).toArray()[99], ints().skip(9).reduce(10, Integer::sum));
                List<Integer> order = new ArrayList<>();
                IntStream.range(0, N).parallel().filter(i -> line(i).length() > 6).forEach(order::add); // site: order
                int[] quotients = new int[N];
                try {
                    IntStream.range(0, N).parallel().forEach(i -> quotients[i] = N * 9 / (i - 3000));
                } catch (ArithmeticException e) {
                    show(order.hashCode(), Arrays.hashCode(quotients));
                }
            });
            // Longer than a buffer, and split unevenly.
            show(LongStream.range(0, 17_000_000).parallel().mapToDouble(i -> 1.0 / (i + 1)).reduce(0, Double::sum));
        }
    }

    static class StaysOnJvm {
        public static void main(String[] args) {
            int[] order = new int[1];
            inPool(1, () -> IntStream.range(0, N).parallel().map(i -> order[0] + i) // site: alone
                    .forEachOrdered(v -> order[0] = v % 1001));
            boolean[] tested = new boolean[N];
            show(order[0], IntStream.range(0, N).parallel().anyMatch(i -> (tested[i] = true) && i == 9), tested[10]); // site: effects
        }
    }

    public static void main(String[] args) throws Exception {
        Launch launch = Launch.of(Program.class).flags("-Xmx64m");
        for (Run run : launch.compareOnEachDevice()) {
            run.site("scratch").items().assertSomeResumed();
            run.site("order").items().assertSomeResumed();
            run.site("rows").items().assertSomeResumed();
            for (var site : run.sites()) {
                if (site.items().resumed() == 0) site.items().assertOffloaded();
            }
        }
        Run mixed = launch.switches("GPUOffloadForcedHandOver=1").compareOn("cpu:mirrored");
        Check.that(mixed.items().jvm() > N && mixed.items().device() > N, "both sides ran items: " + mixed.items());

        Run run = Launch.of(StaysOnJvm.class).compareOn("cpu");
        Check.contains(run.site("alone").declined(), "its pool has one thread");
        Check.contains(run.site("effects").declined(), "the order of the items' effects");
        run.items().assertNotOffloaded();
    }
}
