// expect: offload
// min, max and reduce by comparators and operators that the program wrote, with ties, zeros of both signs and seeds.
import java.util.Arrays;
import java.util.Comparator;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

public class BestByOwnKeys {
    static final int COUNT = 100_000;

    static class Point {
        final int id;
        final double x;
        final int level;

        Point(int id, double x, int level) {
            this.id = id;
            this.x = x;
            this.level = level;
        }

        int getLevel() {
            return level;
        }

        Double boxed() {
            return x;
        }

        @Override
        public String toString() {
            return "point " + id;
        }
    }

    record Hit(Point point, double distance) {
        int byDistance(Hit other) {
            return Double.compare(distance, other.distance);
        }
    }

    static double cost(int i) {
        double sum = 0;
        for (int k = 1; k < 20; k++) sum += i * k % 97;
        return sum;
    }

    static Stream<Hit> hits(Point[] points, double target) {
        return Arrays.stream(points).parallel().map(point -> new Hit(point, (point.x - target) * (point.x - target)));
    }

    public static void main(String[] args) {
        Random random = new Random(5);
        Point[] points = new Point[COUNT];
        Arrays.setAll(points, i -> new Point(i, random.nextInt(50) * (random.nextBoolean() ? 0.5 : -0.0), random.nextInt(900) - 450));
        double target = 7.25;
        System.out.println(hits(points, target).reduce((a, b) -> a.distance < b.distance ? a : b).get());
        System.out.println(hits(points, target).reduce((a, b) -> b.distance >= a.distance ? a : b).get());
        System.out.println(hits(points, target).max(Hit::byDistance).get());
        System.out.println(hits(points, target).min(Comparator.comparing(Hit::distance).reversed()).get());
        System.out.println(hits(points, target).reduce(new Hit(null, 0.0625), (a, b) -> a.distance() > b.distance() ? b : a));
        System.out.println(Arrays.stream(points).parallel().min((a, b) -> Double.compare(a.x, b.x)).get());
        System.out.println(Arrays.stream(points).parallel().min((a, b) -> a.x < b.x ? -1 : a.x > b.x ? 1 : 0).get());
        System.out.println(Arrays.stream(points).parallel().max((a, b) -> a.level < b.level ? -1 : 1).get());
        System.out.println(Arrays.stream(points).parallel().min((a, b) -> a.level < b.level ? -1 : 1).get());
        System.out.println(Arrays.stream(points).parallel().max((a, b) -> Integer.compare(b.getLevel(), a.getLevel())).get());
        System.out.println(Arrays.stream(points).parallel().max(Comparator.comparing(Point::boxed)).get());
        System.out.println(Arrays.stream(points).parallel().max(new Comparator<Point>() {
            @Override
            public int compare(Point a, Point b) {
                return -Long.compare(Math.abs(a.level - 7L), Math.abs(b.level - 7L));
            }
        }).get());
        System.out.println(Arrays.stream(points).parallel().map(p -> Map.entry(p, p.level)).max(Map.Entry.comparingByValue()).get());
        System.out.println(IntStream.range(0, COUNT).parallel().boxed().max((a, b) -> Double.compare(cost(a), cost(b))).get());
        System.out.println(IntStream.range(0, COUNT).parallel().reduce((a, b) -> points[a].x > points[b].x ? a : b).getAsInt());
        System.out.println(IntStream.range(0, COUNT).parallel().reduce(3, (a, b) -> points[a].level < points[b].level ? a : b));
    }
}
