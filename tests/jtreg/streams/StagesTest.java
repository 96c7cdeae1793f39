import java.util.Arrays;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Run;

/*
 * @test
 * @summary A device runs the stages before a stateful one, and what it must not run stays on the JVM with a reason.
 * @library /lib
 * @build sunda.test.*
 * @run main StagesTest
 */
public class StagesTest {
    static final int N = 6000;

    static class Program {
        static IntStream items() {
            return IntStream.range(0, N).parallel();
        }

        static void show(IntStream values) {
            System.out.println(Arrays.hashCode(values.toArray()));
        }

        static void stateful() {
            show(items().map(i -> i * 7919 % 1000).sorted()); // site: sorted
            System.out.println(items().map(i -> i * 31 % 97).distinct().boxed().collect(Collectors.toList())); // site: distinct
            System.out.println(items().filter(i -> i % 3 == 1).skip(10).boxed().collect(Collectors.toList())); // site: skip
            System.out.println(items().map(i -> i % 100).dropWhile(v -> v < 50).sum()); // site: dropWhile
            show(items().map(i -> 1000 / (i - 5000)).skip(100).limit(2000)); // site: slice
            System.out.println(LongStream.range(0, Long.MAX_VALUE).parallel().map(i -> i * i).limit(N).sum()); // site: limit
            show(items().filter(i -> i % 5 == 0).limit(9)); // site: unsized
            show(items().map(i -> i * 2).takeWhile(v -> v < 99)); // site: takeWhile
            System.out.println(items().unordered().map(i -> i % 50).distinct().sum()); // site: unordered
        }

        static void severalValues() {
            int[] seen = new int[2 * N];
            items().mapMulti((i, sink) -> {
                sink.accept(i); // site: mapMulti
                sink.accept(N + i);
            }).forEach(v -> seen[v] += v);
            System.out.println(Arrays.hashCode(seen));
            show(items().flatMap(i -> IntStream.of(i, -i))); // site: flatMap
        }

        static void inOwnPool() throws Exception {
            ForkJoinPool pool = new ForkJoinPool(3);
            ConcurrentSkipListSet<String> seen = new ConcurrentSkipListSet<>();
            pool.submit(() -> items().forEach(i -> {
                if (i % 1000 == 0) seen.add((ForkJoinTask.getPool() == pool) + " " + inner(i)); // site: pool
            })).get();
            System.out.println(seen);
        }

        static synchronized int inner(int offset) {
            return IntStream.range(0, 100).parallel().map(j -> j + offset).sum(); // site: inner
        }

        public static void main(String[] args) throws Exception {
            stateful();
            severalValues();
            inOwnPool();
            System.out.println(items().peek(i -> System.out.println("a sized count runs no stage")).count());
            System.out.println(items().boxed().collect(Collectors.toList()).size());
        }
    }

    private static void assertDeclined(Run run, String label, String reason) throws Exception {
        run.site(label).items().assertNotOffloaded();
        Check.that(run.site(label).declined().contains(reason), run.site(label).declined());
    }

    public static void main(String[] args) throws Exception {
        for (Run run : Launch.of(Program.class).compareOnEachDevice()) {
            for (String label : new String[] {"sorted", "distinct", "skip", "limit", "mapMulti", "flatMap"}) {
                run.site(label).items().assertExactly(N, 0, 0);
            }
            run.site("slice").items().assertExactly(2000, 0, 0);
            run.site("pool").items().assertExactly(N - 6, 6, 0);
            run.site("inner").items().assertExactly(600, 0, 0);
            assertDeclined(run, "unsized", "limit");
            assertDeclined(run, "takeWhile", "takeWhile");
            assertDeclined(run, "dropWhile", "dropWhile");
            assertDeclined(run, "unordered", "unordered");
            run.siteNamed("collect").items().assertExactly(0, 0, N);
        }
    }
}
