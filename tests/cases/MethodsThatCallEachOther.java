// expect: resume
// Cycles of methods with other parameters and results, entered at each member, one inside another, and left from deep frames.
import java.util.Arrays;
import java.util.stream.IntStream;

public class MethodsThatCallEachOther {
    record Pair(double low, long high) {}

    static double shade(int depth, double light, long seed) {
        if (depth <= 0) return light + minors((int) (seed & 3), 1.5f);
        Pair both = bounce(seed * 31 + 7, depth - 1, light);
        return both.low() * 0.5 + both.high() % 5 + (isBright(light, depth) ? 1 : 0);
    }

    static Pair bounce(long seed, int depth, double light) {
        double sum = 0;
        for (int ray = 0; ray < (seed & 1) + 1; ray++) sum += shade(depth - ray, light * 0.75, seed >> ray + 1);
        return new Pair(sum, seed ^ depth);
    }

    static boolean isBright(double light, int depth) {
        return depth % 4 == 3 && shade(depth - 3, light + 1, depth) > 2;
    }

    static float minors(int size, float scale) {
        return size == 0 ? scale : scale * cofactor(scale + 1, size) - size;
    }

    static int cofactor(float scale, int size) {
        return (int) (minors(size - 1, scale) + minors(size / 2, -scale));
    }

    static void down(int[] cells, int at, int left) {
        cells[at] = cells[at] * 3 + left;
        if (left > 0) across(left - 1, cells, at);
        cells[at] ^= 1000 / (left + at % 500 - 3);
    }

    static void across(int left, int[] cells, int at) {
        try {
            down(cells, at, left);
        } catch (ArithmeticException zero) {
            cells[at] += left;
        }
    }

    static long odd(int n, long sum) {
        return n == 0 ? sum : even(sum + n, n - 1) + 1;
    }

    static int even(long sum, int n) {
        return n == 0 ? (int) sum : (int) odd(n - 1, sum * 3) - 1;
    }

    public static void main(String[] args) {
        int n = 4000;
        System.out.println(Arrays.hashCode(IntStream.range(0, n).parallel().mapToDouble(i -> shade(i % 9, i * 0.01, i)).toArray()));
        System.out.println(IntStream.range(0, n).parallel().mapToLong(i -> bounce(i, i % 7, 1).high() + cofactor(i, 1 + i % 5)).sum());
        int[] cells = new int[n];
        IntStream.range(0, n).parallel().forEach(i -> across(i % 11, cells, i));
        System.out.println(Arrays.hashCode(cells));
        // A few go deeper than any device's stack.
        System.out.println(IntStream.range(0, n).parallel().mapToLong(i -> odd(i % 400 == 0 ? 900 : i % 40, i)).sum());
    }
}
