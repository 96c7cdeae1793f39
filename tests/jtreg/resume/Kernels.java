import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Runs small streams over and over, and prints each result that differs from the one before. Every kernel counts its
 * effects early, so that starting an item again where it should be resumed shows. Usage: Kernels ROUNDS [NAME...]
 */
final class Kernels {
    private static final int N = 24;

    record Point(int x, double y) {
        Point plus(Point other) {
            return new Point(x + other.x, y + other.y);
        }
    }

    static final class Link {
        Link next;
        byte small;
        long[] sums;
    }

    static class Shape {
        protected int sides = 3;

        int area(int size) {
            return sides * size;
        }
    }

    static final class Square extends Shape {
        @Override
        int area(int size) {
            return super.area(size) + size * size;
        }
    }

    private Kernels() {}

    static IntStream items() {
        return IntStream.range(0, N).parallel();
    }

    static String show(Object... results) {
        return Arrays.deepToString(results);
    }

    static String loops() {
        long[] out = new long[N];
        items().forEach(i -> {
            float weight = i;
            for (int row = 0; row < 3; row++) {
                for (int column = row; column < i % 5; column++) {
                    if (column == 2) weight *= 1.5f;
                    out[i] = out[i] * 3 + column;
                }
                switch (row) {
                    case 1 -> weight++;
                    case 2 -> out[i] ^= (long) weight;
                    default -> out[i]++;
                }
            }
        });
        return show(out);
    }

    static double blend(long a, double b, int[] visits, int i) {
        visits[i]++;
        return a + b / 2;
    }

    static String calls() {
        int[] visits = new int[N];
        double[] out = new double[N];
        Shape[] shapes = {new Shape(), new Square()};
        items().forEach(i -> out[i] += 7L * i + blend(i, 0.25 + blend(1, 2, visits, i), visits, i) * shapes[i % 2].area(i));
        return show(visits, out);
    }

    static int divide(int[] trail, int i) {
        try {
            trail[i] = trail[i] * 10 + 1;
            return 100 / (i % 6);
        } finally {
            trail[i] = trail[i] * 10 + 2;
        }
    }

    static String handlers() {
        int[] trail = new int[N];
        Object[] seen = new Object[N];
        int[][] rows = new int[N][1];
        rows[3] = null;
        items().forEach(i -> {
            try {
                rows[i][0] = divide(trail, i);
            } catch (ArithmeticException | NullPointerException e) {
                seen[i] = List.of(e.toString(), e.getStackTrace()[0], e.getStackTrace()[e instanceof ArithmeticException ? 1 : 0]);
            } finally {
                trail[i] = trail[i] * 10 + 3;
            }
        });
        return show(trail, seen, rows);
    }

    static String stages() {
        int[] visits = new int[N];
        double sum = items().peek(i -> visits[i]++).filter(i -> i != 6).map(Math::negateExact).asLongStream()
                .mapToObj(Long::valueOf).mapToDouble(Long::doubleValue).sum();
        return show(visits, sum);
    }

    /** Composes maps of the form a * x + b, which does not commute. */
    static String reduction() {
        int[] visits = new int[N];
        long composed = LongStream.range(0, N).parallel().map(i -> (2 * i + ++visits[(int) i]) << 32 | i).reduce(1L << 32, (f, g) -> {
            long a = g >>> 32;
            return a * (f >>> 32) << 32 | a * f + g & 0xFFFFFFFFL;
        });
        return show(visits, composed);
    }

    static String virtualObjects() {
        int[] visits = new int[N];
        List<Point> points = items().mapToObj(i -> {
            Point start = new Point(++visits[i], i);
            Point same = i % 2 == 0 ? start : new Point(0, 0);
            return new Point(start.plus(same).x(), start == same ? 1 : visits[i]++);
        }).toList();
        return show(visits, points);
    }

    static String arena() {
        Link[] heads = new Link[N];
        int[] visits = new int[N];
        items().forEach(i -> {
            long[] sums = new long[i % 4 + ++visits[i]];
            Link first = new Link();
            Link last = first;
            for (int k = 0; k < sums.length; k++) {
                last = last.next = new Link();
                last.small = (byte) -k;
                last.sums = sums;
                sums[k] += i;
            }
            last.next = first;
            heads[i] = last;
            sums[0]++;
        });
        return show(visits, Arrays.stream(heads).map(head -> show(head.small, head.sums, head.next.next.sums == head.sums)).toList());
    }

    static long climb(int[] visits, int i, int depth) {
        visits[i]++;
        return depth < 2 ? depth : 2 * climb(visits, i, depth - 1) + climb(visits, i, depth - 2);
    }

    static String recursion() {
        int[] visits = new int[N];
        return show(items().mapToLong(i -> climb(visits, i, i % 7)).toArray(), visits);
    }

    static void grow(Link link, int depth) {
        link.small += (byte) depth;
        if (depth == 0) return;
        link.next = new Link();
        grow(link.next, depth - 1);
        link.small += link.next.small;
    }

    static String recursionOnTemporaries() {
        int[] visits = new int[N];
        return show(items().map(i -> {
            Link root = new Link();
            grow(root, i % 5 + ++visits[i]);
            return 100 * root.small + root.next.small;
        }).toArray(), visits);
    }

    static String library() {
        int[] visits = new int[N];
        List<Integer> source = new ArrayList<>(IntStream.range(0, N).boxed().toList());
        Map<Integer, Integer> table = source.stream().collect(Collectors.toMap(i -> i, i -> i * i));
        int[] out = source.parallelStream().mapToInt(i -> {
            IntUnaryOperator shift = x -> x + ++visits[i];
            return table.get(source.get(shift.applyAsInt(i) - 1));
        }).toArray();
        return show(visits, out);
    }

    static Map<String, Supplier<String>> all() {
        Map<String, Supplier<String>> kernels = new LinkedHashMap<>();
        kernels.put("loops", Kernels::loops);
        kernels.put("calls", Kernels::calls);
        kernels.put("handlers", Kernels::handlers);
        kernels.put("stages", Kernels::stages);
        kernels.put("reduction", Kernels::reduction);
        kernels.put("virtualObjects", Kernels::virtualObjects);
        kernels.put("arena", Kernels::arena);
        kernels.put("recursion", Kernels::recursion);
        kernels.put("recursionOnTemporaries", Kernels::recursionOnTemporaries);
        kernels.put("library", Kernels::library);
        return kernels;
    }

    public static void main(String[] args) {
        List<String> chosen = List.of(args).subList(1, args.length);
        all().forEach((name, kernel) -> {
            if (!chosen.isEmpty() && !chosen.contains(name)) return;
            String previous = null;
            for (int round = 0; round < Integer.parseInt(args[0]); round++) {
                String result = kernel.get();
                if (!result.equals(previous)) System.out.println(name + ", round " + round + ": " + result);
                previous = result;
            }
        });
    }
}
