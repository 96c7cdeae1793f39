// expect: offload
// Threads that share a row's loop give the sequential answer, also where rows alias or iterations depend on each other.
import java.util.Arrays;
import java.util.stream.IntStream;

public class SharedRows {
    static double[][] matrix(int rows, int columns, int seed) {
        double[][] values = new double[rows][columns];
        for (int r = 0; r < rows; r++) {
            for (int c = 0; c < columns; c++) values[r][c] = (r * 31 + c * 17 + seed) % 101 / 7.0;
        }
        return values;
    }

    static void product(double[][] a, double[][] b, double[][] c) {
        IntStream.range(0, a.length).parallel().forEach(i -> {
            for (int j = 0; j < c[i].length; j++) c[i][j] = i;
            for (int k = 0; k < b.length; k++) {
                double factor = a[i][k];
                for (int j = 0; j < c[i].length; j++) c[i][j] += factor * b[k][j];
            }
        });
        System.out.println(Arrays.deepHashCode(c));
    }

    static void shift(double[][] from, double[][] to, int by) {
        IntStream.range(0, to.length).parallel().forEach(i -> {
            for (int j = by; j < to[i].length; j++) to[i][j] = from[i][j - by] * 0.5 + 1;
        });
        System.out.println(Arrays.deepHashCode(to));
    }

    static void scatter(int[] cells, int rows, int width, int stride) {
        IntStream.range(0, rows).parallel().forEach(r -> {
            for (int x = 0; x < width; x++) cells[r * 2 * width + x * stride] = cells[r * 2 * width + x * stride] * 3 + x;
        });
        System.out.println(Arrays.hashCode(cells));
    }

    static void triangle(double[][] points) {
        double[][] out = new double[points.length][points.length];
        IntStream.range(0, points.length).parallel().forEach(i -> {
            for (int j = i + 1; j < points.length; j++) {
                double sum = 0;
                for (int k = 0; k < points[i].length; k++) sum += points[i][k] * points[j][k];
                out[i][j] = sum;
            }
        });
        System.out.println(Arrays.deepHashCode(out));
    }

    static void interleave(int rows, int width) {
        int[] pixels = new int[3 * rows * width + 3];
        IntStream.range(0, rows).parallel().forEach(y -> {
            for (int x = 0; x < width; x++) {
                pixels[3 * (y * width + x)] = x;
                pixels[3 * (y * width + x) + 1] = y;
                if (x % 3 == 0) pixels[3 * (y * width + x) + 2] = pixels[3 * (y * width + x)] + 5;
            }
        });
        System.out.println(Arrays.hashCode(pixels));
    }

    static void flatProduct(double[] a, double[] b, double[] c, int columns) {
        int inner = b.length / columns;
        IntStream.range(0, c.length / columns).parallel().forEach(i -> {
            int indexA = i * inner;
            int indexB = 0;
            while (indexB != b.length) {
                int indexC = i * columns;
                int end = indexB + columns;
                double factor = a[indexA++];
                while (indexB < end) c[indexC++] += factor * b[indexB++];
            }
        });
        System.out.println(Arrays.hashCode(c));
    }

    public static void main(String[] args) {
        flatProduct(matrix(1, 23 * 31, 9)[0], matrix(1, 31 * 70, 10)[0], new double[23 * 70], 70);
        product(matrix(37, 41, 1), matrix(41, 67, 2), new double[37][67]);
        double[][] both = matrix(40, 40, 3);
        product(both, matrix(40, 40, 4), both);

        shift(matrix(21, 300, 5), new double[21][300], 2);
        double[][] same = matrix(21, 300, 6);
        shift(same, same, 1);

        for (int stride = 2; stride >= 0; stride--) scatter(new int[2 * 19 * 130], 19, 130, stride);
        triangle(matrix(77, 5, 7));
        triangle(matrix(70, 33, 8));
        interleave(13, 211);
    }
}
