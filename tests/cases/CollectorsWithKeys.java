// expect: offload
// Maps and sets have the stock stream's classes, order of iteration, order within groups, floating bits and very keys.
import static java.util.stream.Collectors.averagingDouble;
import static java.util.stream.Collectors.filtering;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.partitioningBy;
import static java.util.stream.Collectors.summarizingInt;
import static java.util.stream.Collectors.summingDouble;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

public class CollectorsWithKeys {
    enum Size { SMALL, MEDIUM, LARGE }

    record Sale(int id, String shop, Size size, double price) {}

    record Key(int week, int day) {}

    /** Each sale has a string of its own, so this tells which of the equal ones a result holds. */
    static final Map<Object, Integer> OWNERS = new IdentityHashMap<>();

    static void show(Object result) {
        Collection<?> keys = result instanceof Map<?, ?> map ? map.keySet() : (Collection<?>) result;
        int owners = keys.stream().map(OWNERS::get).toList().hashCode();
        System.out.println(result.getClass() + " " + result.toString().hashCode() + " " + owners);
    }

    public static void main(String[] args) {
        List<Sale> sales = IntStream.range(0, 40_000)
                .mapToObj(i -> new Sale(i, "shop" + (i * 0x9E3779B1 >>> 8) % 97, Size.values()[i * i % 7 % 3], 1e6 / (i + 1))).toList();
        sales.forEach(sale -> OWNERS.put(sale.shop(), sale.id()));
        show(sales.parallelStream().filter(s -> s.id() % 5 > 0).collect(groupingBy(s -> s.id() * 40_503 % 769)));
        show(sales.parallelStream()
                .collect(groupingBy(s -> s.shop(), groupingBy(s -> s.size(), TreeMap::new, summingDouble(s -> s.price())))));
        show(sales.parallelStream().collect(groupingBy(s -> new Key(s.id() % 5, s.id() % 3), mapping(s -> s.id() / 9, toList()))));
        show(sales.parallelStream().collect(partitioningBy(s -> s.price() > 50, filtering(s -> s.id() > 9, summarizingInt(s -> s.id())))));
        show(sales.parallelStream().collect(toMap(s -> s.id() % 97, s -> s.id() * 65_599, Integer::max)));
        show(sales.parallelStream().collect(toMap(s -> s.shop(), s -> s.id(), (a, b) -> (a ^ b) % 7 == 0 ? null : a - b)));
        show(sales.parallelStream().collect(toMap(s -> s.id() * 77L, s -> s)));
        System.out.println(IntStream.range(0, 9000).parallel().boxed().collect(toMap(i -> i, i -> i))
                .entrySet().stream().allMatch(entry -> entry.getKey() == entry.getValue()));
        show(sales.parallelStream().map(s -> s.shop()).collect(toSet()));
        show(sales.parallelStream().map(s -> s.shop()).distinct().toList());
        show(sales.parallelStream().collect(groupingBy(s -> (long) s.id() % 300, IdentityHashMap::new, averagingDouble(s -> s.price())))
                .values().stream().sorted().toList());
    }
}
