// expect: resume
// When an iteration of a row's loop throws, the earlier ones have had their effect and the later ones none.
import java.util.Arrays;
import java.util.stream.IntStream;

public class ThrowInSharedRow {
    public static void main(String[] args) {
        int rows = 200;
        int width = 150;
        int[][] divisors = new int[rows][width];
        for (int[] row : divisors) Arrays.fill(row, 3);
        divisors[7][70] = 0;
        divisors[100] = Arrays.copyOf(divisors[100], 99);
        divisors[150] = null;
        int[][] out = new int[rows][width];

        IntStream.range(0, rows).parallel().forEach(r -> {
            try {
                for (int c = 0; c < width; c++) out[r][c] += (r + c + 9) / divisors[r][c];
            } catch (RuntimeException e) {
                out[r][0] = -e.getClass().getName().length();
            }
        });
        System.out.println(out[7][69] + " " + out[7][71] + " " + out[100][99] + " " + Arrays.deepHashCode(out));
    }
}
