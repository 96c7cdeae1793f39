// expect: offload
// Products that are computed in tiles: at ragged edges, in place, and where a tile has to leave its cells to the item.
import java.util.Arrays;
import java.util.stream.IntStream;

public class TilesOfCells {
    static final int TERMS = 70;

    static double[][] matrix(int rows, int columns, int seed) {
        double[][] values = new double[rows][columns];
        for (int r = 0; r < rows; r++) {
            for (int c = 0; c < columns; c++) values[r][c] = (r * 31 + c * 17 + seed) % 101 / 7.0;
        }
        return values;
    }

    static void accumulate(double[][] a, double[][] b, double[][] c) {
        IntStream.range(0, c.length).parallel().forEach(i -> {
            for (int k = 0; k < TERMS; k++) {
                for (int j = 0; j < c[i].length; j++) c[i][j] += a[i][k] * b[k][j];
            }
        });
        System.out.println(Arrays.deepHashCode(c));
    }

    static void triangle(double[][] x, double[][] nearness) {
        IntStream.range(0, x.length).parallel().forEach(i -> {
            for (int j = 0; j <= i; j++) {
                double sum = 0;
                for (int k = 0; k < x[i].length; k++) sum += Math.abs(x[i][k] - x[j][k]);
                if (sum > 330) nearness[i][j] = 1 / Math.sqrt(sum);
            }
        });
        System.out.println(Arrays.deepHashCode(nearness));
    }

    /** The first and the last row are incomplete, and their other cells must stay as they are. */
    static void flat(int rows, int width) {
        int[] a = IntStream.range(0, rows * TERMS).map(i -> i * 7919).toArray();
        int[] b = IntStream.range(0, TERMS * width).map(i -> i ^ 0x55).toArray();
        byte[] c = new byte[rows * width];
        IntStream.range(width + 5, rows * width - 11).parallel().forEach(cell -> {
            int row = cell / width, column = cell - row * width;
            for (int k = 0; k < TERMS; k++) {
                c[row * width + column] = (byte) (c[row * width + column] / 2 + a[row * TERMS + k] * b[k * width + column]);
            }
        });
        System.out.println(Arrays.hashCode(c));
    }

    public static void main(String[] args) {
        int rows = 503;
        for (int width : new int[] {397, 397, 33, 5000}) {
            accumulate(matrix(rows, TERMS, 1), matrix(TERMS, width, 2), matrix(rows, width, 3));
        }

        double[][] a = matrix(rows, 401, 4);
        double[][] c = matrix(rows, 401, 5);
        c[7] = a[7];
        c[9] = new double[2];
        c[200] = new double[0];
        accumulate(a, matrix(TERMS, 401, 6), c);

        double[][] x = matrix(rows, TERMS, 7);
        triangle(x, new double[rows][rows]);
        x[rows - 2] = Arrays.copyOf(x[rows - 2], TERMS + 1);
        x[rows - 1] = Arrays.copyOf(x[rows - 1], TERMS - 1);
        for (int i = 0; i < rows - 2; i++) x[i] = Arrays.copyOf(x[i], TERMS + 1);
        triangle(x, new double[rows][rows]);

        for (int width : new int[] {411, 411, 411, 411, 32, 3}) flat(rows, width);
    }
}
