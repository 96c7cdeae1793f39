// expect: offload
// Stores whose places no compiler can foresee stay on the device, as long as no two items turn out to meet.
import java.util.Arrays;
import java.util.stream.IntStream;

public class ScatterThroughPermutation {
    static final class Cell {
        long total;
    }

    public static void main(String[] args) {
        int n = 1 << 16;
        int[] permutation = IntStream.range(0, n).map(i -> i * 40_503 & n - 1).toArray();
        double[] out = new double[n];
        byte[] small = new byte[n];
        Cell[] cells = new Cell[n];
        Arrays.setAll(cells, i -> new Cell());
        for (int round = 0; round < 3; round++) {
            IntStream.range(0, n).parallel().forEach(i -> out[permutation[i]] = out[permutation[i]] * 0.5 + i);
            System.out.println(IntStream.range(0, n).parallel().mapToLong(i -> {
                small[permutation[i]] = (byte) (small[permutation[i]] * 3 + i);
                Cell cell = cells[permutation[i]];
                return cell.total = cell.total * 7 + i;
            }).sum());
        }
        System.out.println(Arrays.hashCode(out) + " " + Arrays.hashCode(small));

        int side = 300;
        int[] packed = new int[side * (side - 1) / 2];
        IntStream.range(0, side).parallel().forEach(i -> {
            for (int j = 0; j < i; j++) packed[j * (2 * side - j - 1) / 2 + i - j - 1] = i * 1000 + j;
        });
        System.out.println(Arrays.hashCode(packed));

        // Each pair is swapped by the lesser of the two.
        int[] square = IntStream.range(0, side * side).toArray();
        IntStream.range(0, side).parallel().forEach(i -> {
            for (int j = i + 1; j < side; j++) {
                int upper = square[i * side + j];
                square[i * side + j] = square[j * side + i];
                square[j * side + i] = upper;
            }
        });
        System.out.println(Arrays.hashCode(square));
    }
}
