import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Streams of several kinds. Each runs in parallel and in sequence, on fresh data, and the two must agree. */
public final class Streams implements IntFunction<Boolean> {
    private static final int KINDS = 5;

    interface Shape {
        int size(int scale);
    }

    record Square(int side) implements Shape {
        @Override
        public int size(int scale) {
            return side * side * scale;
        }
    }

    record Slice(int parts) implements Shape {
        @Override
        public int size(int scale) {
            return scale / parts;
        }
    }

    @Override
    public Boolean apply(int seed) {
        return run(seed, IntStream::parallel) == run(seed, IntStream::sequential);
    }

    private static long run(int seed, UnaryOperator<IntStream> mode) {
        SplittableRandom random = new SplittableRandom(seed);
        int[] data = random.ints(1000 + random.nextInt(40_000), 0, 2000).toArray();
        IntStream items = mode.apply(IntStream.range(0, data.length));
        return switch (Math.floorMod(seed, KINDS)) {
            case 0 -> items.mapToLong(i -> steps(data[i] + 1)).reduce(0, Math::max);
            case 1 -> rows(mode.apply(IntStream.range(0, 40)), data);
            case 2 -> resumes(items, data);
            case 3 -> objects(items, data);
            default -> Arrays.hashCode(items.filter(i -> data[i] % 3 == 0).map(i -> i * data[i]).toArray());
        };
    }

    private static long steps(long value) {
        long steps = 0;
        for (; value != 1; steps++) value = value % 2 == 0 ? value / 2 : 3 * value + 1;
        return steps;
    }

    private static long rows(IntStream items, int[] data) {
        int[][] product = new int[40][data.length / 20];
        items.forEach(i -> {
            for (int j = 0; j < product[i].length; j++) {
                for (int k = 0; k < 20; k++) product[i][j] += data[i + k] * data[k * product[i].length + j];
            }
        });
        return Arrays.deepHashCode(product);
    }

    private static long resumes(IntStream items, int[] data) {
        Shape[] shapes = new Shape[data.length];
        Arrays.setAll(shapes, i -> i % 2 == 0 ? new Square(data[i]) : new Slice(data[i]));
        items.forEach(i -> {
            data[i]++;
            try {
                data[i] += shapes[i].size(i);
            } catch (ArithmeticException e) {
                data[i] = ("item " + i).length();
            }
        });
        return Arrays.hashCode(data);
    }

    private static long objects(IntStream items, int[] data) {
        List<Square> squares = items.mapToObj(i -> new Square(data[i] + i)).toList();
        return squares.hashCode();
    }
}
