/*
 * @test
 * @summary Where an item is a row its cells are the lanes, and neither aliases nor exceptions show it
 * @library /lib
 * @build sunda.test.* Forms
 * @run main CellLanesTest
 */

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

public class CellLanesTest {
    static class Program {
        static final int N = 75;

        static IntStream rows() {
            return IntStream.range(0, N).parallel();
        }

        static int[][] matrix(int seed) {
            SplittableRandom random = new SplittableRandom(seed);
            return IntStream.range(0, N).mapToObj(i -> random.ints(N, 1, 99).toArray()).toArray(int[][]::new);
        }

        static void show(int[][] matrix) {
            System.out.println(Arrays.deepHashCode(matrix));
        }

        static void inMemory(int[] c, int[] a, int[][] b) {
            for (int j = 0; j < c.length; j++) {
                for (int k = 0; k < a.length; k++) c[j] += a[k] * b[k][j];
            }
        }

        static void byRows(int[] c, int[] a, int[][] b) {
            for (int k = 0; k < a.length; k++) {
                int[] row = b[k];
                for (int j = 0; j < c.length; j++) c[j] += a[k] * row[j];
            }
        }

        static void shift(int[] to, int[] from) {
            for (int j = 1; j < N; j++) to[j] = 3 * from[j - 1] + j;
        }

        static void divide(int[] even, int[] odd, int[] by) {
            try {
                for (int j = 0; j < N; j++) {
                    if (by[j] % 2 == 0) even[j]++;
                    odd[j] += 1000 / (by[j] - 50);
                }
            } catch (ArithmeticException e) {
                odd[0] = -1;
            }
        }

        static int depth(int n) {
            return n <= 1 ? 0 : 1 + depth(n % 2 == 0 ? n / 2 : 3 * n + 1);
        }

        static void recurse(int[] out, int first) {
            for (int j = 0; j <= N - 1; j++) out[j] = depth(first % 9 == 0 ? j : j % 20);
        }

        static void sumUp(int[] row) {
            for (int j = 1; j < N; j++) row[j] += row[j - 1];
        }

        public static void main(String[] args) {
            int[][] a = matrix(1);
            int[][] b = matrix(2);
            int[][] c = matrix(3);
            rows().forEach(i -> inMemory(c[i], a[i], b)); // site: i-j-k
            rows().forEach(i -> byRows(c[i], a[i], b)); // site: i-k-j
            show(c);
            for (int[][] factor : List.of(a, c)) {
                rows().forEach(i -> inMemory(c[i], factor[i], b)); // site: own factor
                rows().forEach(i -> shift(c[i], factor[i])); // site: own source
                show(c);
            }
            rows().forEach(i -> divide(c[i], b[i], a[i])); // site: throws
            show(b);
            show(c);
            rows().forEach(i -> recurse(c[i], i)); // site: recursion
            rows().forEach(i -> sumUp(c[i])); // site: dependent
            show(c);
        }
    }

    public static void main(String[] args) throws Exception {
        Forms.check(Program.class, Map.of(Forms.ITEMS, List.of("dependent"),
                Forms.CELLS, List.of("i-j-k", "i-k-j", "own factor", "own source", "throws", "recursion")));
    }
}
