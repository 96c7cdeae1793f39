// expect: resume
// Loops whose checks are made once, ahead of them, still fail at the right iteration, and long ones lose none.
import java.util.Arrays;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

public class CountedLoopEdges {
    static final int[] DATA = IntStream.range(0, 10_000).map(i -> i * i % 97).toArray();

    static void show(String name, int items, IntToLongFunction function) {
        long[] results = IntStream.range(0, items).parallel().mapToLong(function).toArray();
        System.out.println(name + " " + results[items - 1] + " " + Arrays.hashCode(results));
    }

    static long strided(int start, int count, int stride) {
        long sum = 0;
        try {
            for (int k = 0; k < count; k++) sum = sum * 3 + DATA[start + k * stride];
        } catch (ArrayIndexOutOfBoundsException e) {
            return -sum;
        }
        return sum;
    }

    static long nearest(double[] point, double[][] centres) {
        double total = 0;
        for (double[] centre : centres) {
            for (int k = 0; k < point.length; k++) total += Math.abs(point[k] - centre[k]);
        }
        return (long) total;
    }

    public static void main(String[] args) {
        show("forwards", 2000, i -> strided(4 * i, 300, 7));
        show("backwards", 2000, i -> strided(4 * i + 500, 100, -6));
        show("wrapping", 2000, i -> strided(i, i % 50 == 0 ? 5 : 1, 1 << 30));
        show("strips", 40, i -> {
            long sum = 0;
            for (int k = i; k < 8190 + i * i; k++) sum = sum * 3 + DATA[k];
            for (int k = 8200 - i; k > i; k--) sum = sum * 5 + DATA[k];
            for (int k = 9000; k >= 4096 - i; k -= 3) sum = sum * 7 + DATA[k];
            for (int k = i; k <= 4096 + 2 * i; k++) sum = sum * 11 + DATA[k];
            for (int k = i; k != 4096 * (i % 3) + i; k++) sum = sum * 13 + DATA[k];
            for (long k = (long) i << 40; k < ((long) i << 40) + 5000; k++) sum ^= sum * k;
            for (int k = Integer.MAX_VALUE - 4100 + i; k < Integer.MAX_VALUE; k++) sum += k;
            for (int k = Integer.MAX_VALUE - i; k > 0; k += 2) sum += k;
            return sum;
        });

        double[][] centres = new double[9][6];
        double[][] points = new double[3000][];
        for (int c = 0; c < centres.length; c++) Arrays.fill(centres[c], c * 1.5);
        for (int p = 0; p < points.length; p++) points[p] = new double[] {p, -p, p % 7, 2};
        show("short rows", points.length, i -> nearest(points[i], centres));
        for (int p = 0; p < points.length; p++) points[p] = Arrays.copyOf(points[p], p % 7);
        show("other rows", points.length, i -> nearest(points[i], centres));
    }
}
