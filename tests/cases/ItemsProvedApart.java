// expect: offload
// Rows, columns, blocks, grids and interleaved fields: each item has cells of its own, also in an array that all of them read.
import java.util.Arrays;
import java.util.stream.IntStream;

public class ItemsProvedApart {
    public static void main(String[] args) {
        int rows = 150 + args.length, columns = 70 + args.length, block = 9 + args.length;
        int[] flat = new int[rows * columns];
        IntStream.range(0, columns).parallel().forEach(column -> {
            for (int row = 1; row < rows; row++) flat[row * columns + column] = flat[(row - 1) * columns + column] * 3 + row + column;
        });
        IntStream.range(0, flat.length / block + 1).parallel().forEach(b -> {
            int end = Math.min(flat.length, (b + 1) * block);
            for (int k = b * block; k < end; k++) flat[k] = flat[k] * 5 + b;
        });
        int[] turned = new int[flat.length];
        IntStream.range(0, flat.length).parallel().forEach(cell -> turned[cell % columns * rows + cell / columns] = flat[cell]);
        System.out.println(Arrays.hashCode(turned));

        int[][] grid = new int[rows][columns];
        IntStream.range(0, flat.length).parallel().forEach(cell -> grid[cell / columns][cell % columns] = cell * 7);
        IntStream.range(0, columns).parallel().forEach(column -> {
            for (int row = rows - 2; row >= 0; row--) grid[row][column] = grid[row + 1][column] * 3 + row;
        });
        System.out.println(Arrays.deepHashCode(grid));

        int bodies = flat.length / 50;
        IntStream.range(0, bodies).parallel().forEach(me -> {
            for (int other = 0; other < bodies; other++) flat[4 * me + 3] = flat[4 * me + 3] * 3 + flat[4 * other] - flat[4 * other + 1];
        });
        System.out.println(Arrays.hashCode(flat));
    }
}
