/*
 * @test
 * @summary Pipelines whose elements or results are objects run on a device
 * @library /lib
 * @build sunda.test.* Rows
 * @run main ObjectResultsTest
 */
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

public class ObjectResultsTest {
    record Pair(int key, long value) {
        static Pair of(int i) {
            return new Pair(i * 7919 % 10007, i);
        }

        Pair plus(Pair other) {
            return new Pair(key + other.key, value + other.value);
        }
    }

    static class Program {
        static final List<Pair> PAIRS = new ArrayList<>(IntStream.range(0, Rows.SIZE).mapToObj(Pair::of).toList());

        static Stream<Pair> pairs() {
            return PAIRS.parallelStream();
        }

        static void replace(Pair[] pairs, int i) {
            for (int round = 0; i % 100 == 0 && round < 3; round++) pairs[i] = pairs[i].plus(pairs[i]);
        }

        public static void main(String[] args) {
            Rows.show("toList", Rows.items().mapToObj(i -> Pair.of(i)).toList().hashCode()); // device
            Rows.show("toArray", Arrays.deepHashCode(Rows.items().mapToObj(i -> new int[] {i, -i}).toArray(int[][]::new))); // device
            Rows.show("boxed", Rows.items().map(i -> i * 3).boxed().collect(Collectors.toList()).hashCode()); // device
            Rows.show("filter", Rows.items().filter(i -> i % 3 == 0)); // device
            Rows.show("reduce", pairs().map(p -> p.value()).reduce(0L, Long::sum)); // device
            Rows.show("optional", pairs().filter(p -> p.key() > 5).reduce(Pair::plus)); // device
            Rows.show("combiner", pairs().filter(p -> p.key() > 5).reduce(0L, (sum, p) -> sum + p.key(), Long::sum)); // device
            Rows.show("summing", pairs().filter(p -> p.key() > 5).collect(Collectors.summingLong(Pair::value))); // device
            Rows.show("averaging", pairs().filter(p -> p.key() > 5).collect(Collectors.averagingInt(Pair::key))); // device
            Rows.show("counting", pairs().filter(p -> p.key() > 5).collect(Collectors.counting())); // device
            Rows.show("statistics", pairs().mapToInt(p -> p.key()).summaryStatistics()); // device
            Rows.show("min", pairs().filter(p -> p.value() > 0).min(Comparator.comparingInt(Pair::key))); // device
            Rows.show("anyMatch", pairs().anyMatch(p -> p.value() == Rows.SIZE - 9)); // device
            Rows.show("allMatch", pairs().allMatch(p -> p.key() >= 0)); // device
            Rows.show("noneMatch", pairs().noneMatch(p -> p.key() < 0)); // device
            Rows.show("findAny", pairs().filter(p -> p.value() == 15_000).findAny()); // device
            Rows.show("findFirst", pairs().filter(p -> p.key() == 5000).findFirst()); // device
            Rows.show("grouping", new TreeMap<>(pairs().map(p -> p.key() % 5) // device
                    .collect(Collectors.groupingBy(k -> k, Collectors.counting()))));
            Rows.show("sorted", Rows.items().map(i -> i * 7919 % 10007).sorted()); // device
            Pair[] stored = new Pair[Rows.SIZE];
            Rows.items().forEach(i -> stored[i] = Pair.of(i)); // device
            Rows.items().forEach(i -> replace(stored, i)); // device
            Rows.show("stored", Arrays.hashCode(stored));
            Rows.show("unsized", Stream.iterate(1, k -> k < 999, k -> k + 1).parallel()
                    .mapToInt(k -> k * k).sum()); // jvm
        }
    }

    public static void main(String[] args) throws Exception {
        Rows.check(Program.class);
    }
}
