// expect: offload
// Few items, each with a long loop whose iterations depend on the earlier ones. A GPU gives each a group of threads.
import java.util.Arrays;
import java.util.Random;
import java.util.function.IntConsumer;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

public class LoopsThatCarryValues {
    static final int N = 24;
    static final int WIDTH = 150;
    static final Random RANDOM = new Random(5);
    static final double[][] ROWS = matrix(N, WIDTH);
    static final double[][] POINTS = matrix(WIDTH, 2);

    static double[][] matrix(int height, int width) {
        double[][] rows = new double[height][];
        Arrays.setAll(rows, i -> RANDOM.doubles(width).map(x -> Math.scalb(x - 0.5, RANDOM.nextInt(40))).toArray());
        return rows;
    }

    static void values(String name, IntToDoubleFunction item) {
        System.out.println(name + " " + Arrays.toString(IntStream.range(0, N).parallel().mapToDouble(item).toArray()));
    }

    static void effects(String name, double[][] changed, IntConsumer item) {
        IntStream.range(0, N).parallel().forEach(item);
        System.out.println(name + " " + Arrays.deepHashCode(changed));
    }

    static void inRegisters() {
        values("sums", i -> {
            double sum = 0;
            float roots = 0;
            for (int j = 0; j < WIDTH; j++) {
                sum += ROWS[i][j] * POINTS[j][0];
                roots += (float) Math.sqrt(Math.abs(ROWS[i][j]));
            }
            return sum + roots;
        });
        values("the first of the least", i -> {
            double least = Double.MAX_VALUE;
            int at = -1;
            for (int j = WIDTH - 1; j >= i; j--) {
                double distance = Math.floor(Math.abs(ROWS[i][j] - POINTS[j][1]) / 1e4);
                if (distance < least) {
                    least = distance;
                    at = j;
                }
            }
            return at;
        });
        values("until a sum is too large", i -> {
            double sum = 0;
            int count = 0;
            for (int j = i; j < WIDTH; j += 2) {
                if (ROWS[i][j] < 0) continue;
                sum += ROWS[i][j] / 3;
                if (sum > 1e11) break;
                count++;
            }
            return sum + count;
        });
        values("a search that ends before the row does", i -> {
            double sum = 0;
            for (int j = 0; j < 2 * WIDTH; j++) {
                sum += ROWS[i][j] / 7;
                if (j == WIDTH - 1 - i) break;
            }
            return sum;
        });
    }

    static void inMemory() {
        double[][] forces = new double[N][2];
        effects("own cells", forces, i -> {
            for (int j = 0; j < WIDTH; j++) {
                if (j == i) continue;
                for (int k = 0; k < POINTS[j].length; k++) forces[i][k] += (POINTS[i][k] - POINTS[j][k]) * ROWS[i][j];
            }
        });
        double[][] kept = new double[N][WIDTH];
        effects("a running index", kept, i -> {
            int count = 0;
            for (int j = 0; j < WIDTH; j++) if (ROWS[i][j] > 0) kept[i][count++] = ROWS[i][j] / 3;
        });
        double[][] shares = new double[N][WIDTH];
        effects("stores and a sum", shares, i -> {
            double sum = 0;
            for (int j = 0; j < WIDTH; j++) sum += shares[i][j] = 1 / (1 + ROWS[i][j] * ROWS[i][j]);
            for (int j = 0; j < WIDTH; j++) shares[i][j] /= sum;
        });
        for (double[][] source : new double[][][] {ROWS, shares, ROWS}) {
            effects("two arrays that may be one", shares, i -> {
                double sum = 0;
                for (int j = 1; j < WIDTH; j++) sum += shares[i][j] = source[i][j - 1] / 3 + 1;
                shares[i][0] = sum;
            });
        }
    }

    public static void main(String[] args) {
        inRegisters();
        inMemory();
    }
}
