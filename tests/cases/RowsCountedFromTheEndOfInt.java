// expect: offload
// An index whose terms overflow, and cancel, still reaches the cells of the item's row.
import java.util.Arrays;
import java.util.stream.IntStream;

public class RowsCountedFromTheEndOfInt {
    public static void main(String[] args) {
        int rows = 40, width = 17 + args.length;
        int[] cells = new int[rows * width];
        IntStream.rangeClosed(Integer.MAX_VALUE - rows + 1, Integer.MAX_VALUE).parallel().forEach(key -> {
            int row = Integer.MAX_VALUE - key;
            for (int column = 1; column < width - 1; column++) cells[row * width + column] = row + column;
        });
        System.out.println(Arrays.toString(cells));
    }
}
