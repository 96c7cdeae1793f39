// expect: offload
// Sorts by keys are stable, also where a rank holds only part of a key, and where a limit needs only the first elements.
import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingDouble;
import static java.util.Comparator.comparingInt;
import static java.util.Comparator.comparingLong;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

public class SortedByKeys {
    record Row(int id, String name, double score, long serial) {}

    static void show(Stream<?> sorted) {
        System.out.println(sorted.toList().toString().hashCode());
    }

    public static void main(String[] args) {
        double[] scores = {Double.NaN, -0.0, 0.0, Double.NEGATIVE_INFINITY, 1, Math.nextUp(1.0), -2.5};
        String[] names = {"", "a", "a\0", "a long common start ", "\u00ff\u0101", "\u0100a", "\u00ffz"};
        List<Row> rows = IntStream.range(0, 6000).mapToObj(i -> new Row(i, names[i % 7] + (i % 3 == 0 ? "" : i % 11),
                scores[i * i % 13 % 7], i % 2 == 0 ? Long.MIN_VALUE + i * 7919 % 500 : Long.MAX_VALUE - i % 77)).toList();
        show(rows.parallelStream().sorted(comparingDouble(r -> r.score())));
        show(rows.parallelStream().sorted(comparingLong((Row r) -> r.serial()).reversed()));
        show(rows.parallelStream().filter(r -> r.id() > 9).sorted(comparing((Row r) -> r.name()).thenComparingInt(r -> -r.id() / 50)));
        show(rows.parallelStream().sorted(comparingInt(r -> r.id() * 7919 % 1000)).limit(25));
        show(rows.parallelStream().map(r -> Map.entry(r.id(), r.name())).sorted(Map.Entry.comparingByValue()).skip(5));
    }
}
