// expect: offload
// flatMap and mapMulti before folds, searches and operations that take each value in order.
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

public class SeveralValuesOfAnItem {
    record Pair(int a, int b) {}

    static IntStream items() {
        return IntStream.range(0, 3000).parallel();
    }

    public static void main(String[] args) {
        System.out.println(items().flatMap(a -> IntStream.range(0, a % 50).map(b -> a * b)).filter(c -> c % 3 == 1).summaryStatistics());
        System.out.println(items().boxed().flatMapToDouble(a -> IntStream.range(0, a % 50).mapToDouble(b -> 1.0 / (a + b))).sum());
        System.out.println(Arrays.hashCode(items().mapMulti((a, sink) -> {
            for (int rest = a; rest > 0; rest /= 7) sink.accept(rest);
        }).toArray()));
        System.out.println(items().boxed().flatMap(a -> Stream.of(new Pair(a, a % 7), new Pair(a % 11, a)))
                .min(Comparator.comparingInt(p -> (p.a() * 31 + p.b() * 17 + 5) % 101)));
        List<List<String>> lines = IntStream.range(0, 3000).mapToObj(i -> List.of("w" + i % 13, "w" + i % 29, "x")).toList();
        System.out.println(lines.parallelStream().flatMap(line -> line.stream())
                .collect(Collectors.groupingBy(w -> w, Collectors.counting())));
        System.out.println(items().flatMap(a -> IntStream.range(0, a % 9)).noneMatch(b -> b > 9));
        // A few items change an array after they have handed it on.
        System.out.println(items().boxed().<int[]>mapMulti((a, sink) -> {
            int[] scratch = new int[1];
            for (; a % 500 == 0 && scratch[0] < 3; scratch[0]++) sink.accept(scratch);
        }).collect(StringBuilder::new, (text, cell) -> text.append(cell[0]), StringBuilder::append).toString());
    }
}
