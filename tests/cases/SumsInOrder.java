// expect: offload
// Sums whose order and whose signed zeros show. On a GPU each has a thread, which adds the terms of the whole group.
import java.util.Arrays;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

public class SumsInOrder {
    static final int N = 9;
    static final int WIDTH = 135;
    static final Random RANDOM = new Random(7);
    static final double[] WIDE = RANDOM.doubles(WIDTH).map(x -> Math.scalb(x - 0.5, RANDOM.nextInt(40))).toArray();
    static final float[] NARROW = new float[16 * WIDTH];
    static final double[][] TOTALS = new double[N][15];

    static void print(String name, IntToDoubleFunction item) {
        System.out.println(name + " " + Arrays.toString(IntStream.range(0, N).parallel().mapToDouble(item).toArray()));
    }

    static double ofEveryType(int i) {
        double up = i, down = 1;
        float narrow = 0;
        int count = 0;
        long wide = -i;
        for (int j = i; j < WIDTH; j++) {
            up += WIDE[j] / 3;
            down -= WIDE[j] / 7;
            if (WIDE[j] > i) {
                narrow = NARROW[j] + narrow;
                count++;
            } else if (j % 3 == 0) {
                narrow -= NARROW[j] / 5;
                wide += (long) WIDE[j] << 20;
            }
        }
        return up * down + narrow * count + wide;
    }

    static double fused(int i) {
        float a = 0, b = 0, c = 0, d = 1;
        double e = 0;
        for (int j = 0; j < WIDTH - i; j++) {
            a = Math.fma(NARROW[j], NARROW[j + i], a);
            b = Math.fma(NARROW[j + 1], NARROW[j + i], b);
            c = j % 5 == i ? c : Math.fma(NARROW[j + 2], NARROW[j + 3], c);
            d = Math.fma(d, 0.5f, NARROW[j]);
            e = Math.fma(WIDE[j], i, e);
        }
        return a + 3.0 * b + 5.0 * c + 7.0 * d + e;
    }

    static double many(int i) {
        double a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0, k = 0;
        for (int j = 0; j < WIDTH; j++) {
            double x = WIDE[j] / (i + 3);
            a += x; b += x + 1; c += x + 2; d += x * 3; e += x * 5; f += x * 7; g += x * x; h -= x * 9; k += x - 4;
        }
        return a + 2 * (b + 2 * (c + 2 * (d + 2 * (e + 2 * (f + 2 * (h + 2 * k)))))) + Math.sqrt(g);
    }

    /** Neither is a plain sum: one gets two terms, and the other is looked at. */
    static double others(int i) {
        double twice = 0, capped = 0;
        for (int j = 0; j < WIDTH; j++) {
            twice += WIDE[j] / 3;
            twice += i;
            double next = capped + WIDE[j] / 7;
            capped = next < 1e9 ? next : capped;
        }
        return twice * capped;
    }

    static double zeros(int i) {
        double sum = -0.0;
        for (int j = 0; j < WIDTH; j++) {
            if (j == 16 * i + 20) sum -= 0 / WIDE[j];
        }
        return sum;
    }

    /** Neighbouring elements, from every alignment. */
    static double blocks(int i) {
        float sum = 0;
        for (int j = 0; j < WIDTH; j++) {
            float block = 0;
            for (int k = 0; k < 12; k++) block = block * 0.5f + NARROW[i + 13 * j + k];
            sum += block;
        }
        return sum;
    }

    /** Each thread has a column, and adds it up alone. */
    static double columns(int i) {
        double[] sums = TOTALS[i];
        for (int j = 0; j < 15; j++) {
            double sum = 0;
            for (int k = 0; k < WIDTH; k++) sum += WIDE[k] * NARROW[15 * k + j];
            sums[j] = sum;
        }
        double mixed = i;
        for (double sum : sums) mixed = mixed * 0.5 + sum;
        return mixed;
    }

    public static void main(String[] args) {
        for (int j = 0; j < NARROW.length; j++) NARROW[j] = Math.scalb(RANDOM.nextFloat() - 0.5f, RANDOM.nextInt(16));
        print("types", SumsInOrder::ofEveryType);
        print("fused", SumsInOrder::fused);
        print("many", SumsInOrder::many);
        print("others", SumsInOrder::others);
        print("zeros", SumsInOrder::zeros);
        print("columns", SumsInOrder::columns);
        print("blocks", SumsInOrder::blocks);
    }
}
