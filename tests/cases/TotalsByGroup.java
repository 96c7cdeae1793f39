// expect: offload
// Integer sums that a device adds up itself. With 13, 25 or 49 keys, a HashMap's size depends on whether an item follows the last new key.
import static java.util.stream.Collectors.averagingInt;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.groupingByConcurrent;
import static java.util.stream.Collectors.partitioningBy;
import static java.util.stream.Collectors.summingInt;
import static java.util.stream.Collectors.toMap;

import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

public class TotalsByGroup {
    static final int COUNT = 200_000;

    static Stream<Integer> items() {
        return IntStream.range(0, COUNT).parallel().boxed();
    }

    /** A few keys come only late, and one with the very last item. */
    static int keyOf(int item, int keys) {
        int number = item == COUNT - 1 ? keys : item % 30_011 == 30_000 ? -item % 3 - 1 : (item * 0x9E3779B1 >>> 9) % keys;
        return number * 40_503;
    }

    public static void main(String[] args) {
        for (int keys : new int[] {9, 12, 13, 21, 25, 45, 49, 700}) {
            System.out.println(items().collect(groupingBy(i -> keyOf(i, keys), counting())).toString().hashCode());
            System.out.println(items().filter(i -> i % 7 > 0).collect(toMap(i -> keyOf(i, keys), i -> i * 65_599, Integer::sum))
                    .toString().hashCode());
        }
        // Keys in runs, most of which come late.
        System.out.println(items().collect(groupingBy(i -> i / 60_000, counting())));
        System.out.println(items().collect(partitioningBy(i -> i % 3 == 0, averagingInt(i -> i * i))));
        System.out.println(new TreeMap<>(items().collect(groupingByConcurrent(i -> i % 5, summingInt(i -> i * 65_599)))));
    }
}
