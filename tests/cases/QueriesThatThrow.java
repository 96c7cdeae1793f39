// expect: any
// Collectors, sorts and drained sources throw what the stock stream throws, and a key's function is called as often.
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

public class QueriesThatThrow {
    static Stream<Integer> items() {
        return IntStream.range(0, 20_000).parallel().boxed();
    }

    static void show(Supplier<Object> query) {
        try {
            System.out.println(query.get());
        } catch (RuntimeException thrown) {
            Throwable cause = thrown.getCause() != null ? thrown.getCause() : thrown;
            System.out.println(cause.getClass() + (cause instanceof IllegalStateException ? " " + cause.getMessage() : ""));
        }
    }

    public static void main(String[] args) {
        show(() -> items().collect(groupingBy(i -> i == 17_000 ? null : i % 4, counting())));
        show(() -> items().collect(toMap(i -> i == 17_000 ? 16_999 : i, i -> -i)).size());
        show(() -> items().sorted(Comparator.comparing(i -> i == 77 ? null : (Integer) (i % 9))).toList().size());

        AtomicLong keys = new AtomicLong();
        show(() -> items().limit(3000).sorted(Comparator.comparingLong(i -> keys.incrementAndGet() * 0 + i % 9)).toList().hashCode());
        show(keys::get);

        Map<Integer, Integer> map = new HashMap<>();
        IntStream.range(0, 2000).forEach(i -> map.put(i, i));
        show(() -> map.keySet().parallelStream().filter(i -> i == 5 && map.remove(i) != null).count());

        // One item has more values than can wait, and another throws after some of its own.
        AtomicLong seen = new AtomicLong();
        show(() -> {
            IntStream.range(0, 400).parallel().flatMap(i -> IntStream.range(0, i == 1 ? 50_000 : 4).map(k -> 100 / (i == 2 ? 2 - k : 1)))
                    .forEachOrdered(value -> seen.set(seen.get() * 31 + value));
            return null;
        });
        show(seen::get);
    }
}
