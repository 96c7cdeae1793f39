// expect: offload
// Sources without positions keep the stock stream's leaves, empty ones included: the operator shows each.
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.PriorityQueue;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

public class CollectionsAsSources {
    static void show(Stream<Integer> numbers) {
        System.out.println(numbers.parallel().mapToLong(n -> n * 7L + 1).reduce(1, (a, b) -> 31 * a + b));
    }

    public static void main(String[] args) {
        List<Integer> spread = IntStream.range(0, 5000).map(i -> i * 40_503 % 100_003).boxed().toList();
        List<Integer> dense = IntStream.range(0, 1600).boxed().toList();
        Collection<Integer> concurrent = spread.stream().collect(Collectors.toCollection(ConcurrentHashMap::newKeySet));
        for (Collection<Integer> source : List.of(new HashSet<>(dense), new HashSet<>(spread), new TreeSet<>(spread), concurrent,
                new LinkedHashSet<>(spread), new LinkedList<>(spread), new ArrayDeque<>(spread), new PriorityQueue<>(spread))) {
            show(source.stream());
        }
        show(Stream.concat(spread.stream(), new HashSet<>(dense).stream()));
        BitSet bits = new BitSet();
        spread.forEach(bits::set);
        System.out.println(bits.stream().parallel().mapToDouble(n -> 1.0 / (n + 1)).sum());
        System.out.println(new HashSet<>(dense).parallelStream().map(n -> n * n).toList().hashCode());
    }
}
