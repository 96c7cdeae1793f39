// expect: any
// Reductions that look as if they kept the best key, but whose results show the stock stream's grouping, or that throw.
import java.util.Arrays;
import java.util.Comparator;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

public class KeysWithoutOrder {
    static final int COUNT = 100_000;

    record Point(int id, double x, int wide) {
    }

    /** Its key is another each time. */
    static final class Restless {
        final int id;
        int asked;

        Restless(int id) {
            this.id = id;
        }

        int key() {
            return id * 7919 % 1000 - 3 * asked++;
        }
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    static Comparable<Object> mixed(Point point) {
        return point.id == COUNT / 3 ? (Comparable) Long.valueOf(-5) : (Comparable) Integer.valueOf(point.id % 100);
    }

    public static void main(String[] args) {
        Random random = new Random(6);
        Point[] points = new Point[COUNT];
        Arrays.setAll(points, i -> new Point(i, i % 977 == 5 ? Double.NaN : random.nextDouble(), random.nextInt()));
        Point[] plain = Arrays.stream(points).filter(point -> point.x == point.x).toArray(Point[]::new);
        System.out.println(Arrays.stream(points).parallel().reduce((a, b) -> a.x < b.x ? a : b).get());
        System.out.println(Arrays.stream(plain).parallel().reduce(points[5], (a, b) -> a.x < b.x ? a : b));
        System.out.println(Arrays.stream(points).parallel().max((a, b) -> a.wide - b.wide).get());
        System.out.println(Arrays.stream(plain).parallel().max((a, b) -> (int) (10 * a.x - 10 * b.x)).get());
        System.out.println(Arrays.stream(plain).parallel().reduce((a, b) -> a.x < b.id ? a : b).get());
        System.out.println(Arrays.stream(plain).parallel().reduce((a, b) -> a.id % 9 == b.id % 9 ? a : b).get());
        System.out.println(Arrays.stream(plain).parallel().reduce((a, b) -> a.id % 9 < b.id % 9 ? a : a.x < b.x ? a : b).get());
        System.out.println(IntStream.range(0, COUNT).parallel().reduce(5, (a, b) -> points[a].x < points[b].x ? a : b));
        Stream<Restless> restless = IntStream.range(0, COUNT).parallel().mapToObj(Restless::new);
        System.out.println(restless.reduce((a, b) -> a.key() > b.key() ? a : b).get().id);
        try {
            System.out.println(Arrays.stream(points).parallel().max(Comparator.comparing(KeysWithoutOrder::mixed)).get());
        } catch (ClassCastException expected) {
            System.out.println("cannot be compared");
        }
    }
}
