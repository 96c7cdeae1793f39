/*
 * @test
 * @summary Streams inside an item become loops
 * @library /lib
 * @build sunda.test.* Rows
 * @run main NestedStreamsTest
 */
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

public class NestedStreamsTest {
    record Point(double x, double y) {}

    static class Program {
        static final double[] WEIGHTS = IntStream.range(0, 40).mapToDouble(k -> StrictMath.pow(-2.7, k % 23)).toArray();
        static final Point[] POINTS = IntStream.range(0, 30).mapToObj(k -> new Point(k * 37 % 11, k)).toArray(Point[]::new);
        static final List<Point> LIST = new ArrayList<>(List.of(POINTS));

        public static void main(String[] args) {
            int[][] grid = new int[Rows.SIZE][8];
            Rows.show("sum", Rows.items().map(i -> IntStream.range(0, i % 50).map(k -> k * i).sum())); // device
            Rows.show("compensated", Rows.items().mapToDouble(i -> Arrays.stream(WEIGHTS).map(w -> w * i).sum())); // device
            Rows.show("count", Rows.items().mapToLong(i -> LongStream.rangeClosed(1, 40).filter(d -> i % d == 0).count())); // device
            Rows.show("match", Rows.items().filter(i -> IntStream.range(2, 100).noneMatch(d -> d < i && i % d == 0))); // device
            Rows.show("find", Rows.items().map(i -> IntStream.range(2, 30).filter(d -> i % d == 0).findFirst().orElse(0))); // device
            Rows.show("max", Rows.items().mapToDouble(i -> LIST.stream().mapToDouble(p -> p.x() * i - p.y()).max().orElse(0))); // device
            Rows.show("average", Rows.items().mapToDouble(i -> Arrays.stream(WEIGHTS, 0, i % 40).average().orElse(-1))); // device
            Rows.show("reduce", Rows.items().map(i -> Stream.of(POINTS).map(p -> (int) p.x() + i).reduce(0, Integer::sum))); // device
            Rows.show("nearest", Rows.items().mapToDouble(i -> nearest(i % 12).y())); // device
            Rows.show("toArray", Rows.items().map(i -> IntStream.range(0, 1 + i % 9).map(k -> k + i).toArray()[i % 9 / 2])); // device
            Rows.show("limit", Rows.items().map(i -> IntStream.iterate(i, k -> k * 3 + 1).skip(2).limit(i % 9).sum())); // device
            Rows.show("skip", Rows.items().mapToDouble(i -> Arrays.stream(WEIGHTS).skip(i % 45).sum())); // device
            Rows.show("primes", Rows.items().filter(i -> LongStream.range(2, i / 50).noneMatch(d -> i % d == 0))); // device
            Rows.show("array", Rows.items().mapToDouble(i -> LIST.stream().mapToDouble(p -> p.x() * i).toArray()[i % 30])); // device
            Rows.show("lists", Rows.items().mapToDouble(i -> Stream.of(LIST, LIST).flatMap(List::stream).count() * i)); // device
            Rows.show("typed", Rows.items().mapToDouble(i -> LIST.toArray(new Point[0])[i % 30].x())); // device
            Rows.show("twice", Rows.items().map(i -> IntStream.range(0, 5).map(j -> IntStream.range(j, i % 9).sum()).sum())); // device
            Rows.show("collect", Rows.items().map(i -> LIST.stream().collect(Collectors.summingInt(p -> (int) p.y() ^ i)))); // device
            Rows.show("toList", Rows.items().map(i -> IntStream.range(0, 3).mapToObj(k -> k * i).toList().get(i % 3))); // device
            Rows.show("flatMap", Rows.items().map(i -> IntStream.range(0, 4).flatMap(k -> IntStream.range(k, i % 5)).sum())); // device
            Rows.show("parallel", Rows.items().map(i -> IntStream.range(0, i % 20).parallel().map(k -> k ^ i).sum())); // device
            Rows.show("leaves", Rows.items().mapToDouble(i -> terms(i).reduce(0, Double::sum))); // device
            Rows.show("tree", Rows.items().mapToDouble(i -> terms(i).sum() + terms(i).average().orElse(0))); // device
            Rows.show("identity", Rows.items().map(i -> IntStream.range(0, i % 70).parallel().reduce(i, Integer::sum))); // device
            Rows.show("objects", Rows.items().mapToDouble(i -> halved(i))); // device
            Rows.show("stateful", Rows.items().mapToDouble(i -> i % 500 > 0 ? i : terms(i).skip(3).reduce(0, Double::sum))); // resumes
            Rows.items().forEach(i -> IntStream.range(0, 8).parallel().forEach(k -> grid[i][k] = i * k)); // device
            Rows.items().forEach(i -> Arrays.setAll(grid[i], k -> grid[i][k] + k)); // device
            Rows.items().forEach(i -> IntStream.range(0, 8).forEach(k -> grid[i][k] += rare(i + k))); // resumes
            Rows.show("grid", Arrays.deepHashCode(grid));
            Rows.show("reuse", Rows.items().map(i -> reuse(i))); // resumes
        }

        static DoubleStream terms(int i) {
            return IntStream.range(0, i % 131).parallel().mapToDouble(k -> WEIGHTS[k % 40] / (i + 1));
        }

        static double halved(int i) {
            return LIST.parallelStream().map(p -> p.x() / (i + 3)).reduce(1.0, (a, b) -> a / 2 + b);
        }

        static Point nearest(double x) {
            return LIST.stream().min(Comparator.comparingDouble(p -> Math.abs(p.x() - x))).orElseThrow();
        }

        static int rare(int n) {
            return n % 1000 == 0 ? String.format("%d", n).length() : 1;
        }

        static int reuse(int i) {
            IntStream stream = IntStream.range(0, i % 9);
            int sum = stream.sum();
            try {
                return i % 1000 == 0 ? stream.sum() : sum;
            } catch (IllegalStateException e) {
                return e.getMessage().hashCode();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Rows.check(Program.class);
    }
}
