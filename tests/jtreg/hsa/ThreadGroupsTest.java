/*
 * @test
 * @summary A wavefront shares an item's loop, and gives way to one thread an item where a guess fails or an item throws
 * @library /lib
 * @build sunda.test.* Simulator
 * @run main ThreadGroupsTest
 */

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import sunda.test.Check;
import sunda.test.Run;

public class ThreadGroupsTest {
    static class Program {
        static final int N = 12;
        static final int WIDTH = 200;

        static double[][] rows() {
            double[][] rows = new double[N][];
            Arrays.setAll(rows, i -> IntStream.range(0, WIDTH).mapToDouble(j -> Math.scalb(1.0 + i * j, j * 7 % 50 - i)).toArray());
            return rows;
        }

        static double thirds(double[] row, int count) {
            double sum = 0;
            try {
                for (int j = 0; j < count; j++) {
                    sum += row[j] / 3;
                }
            } catch (ArrayIndexOutOfBoundsException e) {
                return -sum;
            }
            return sum;
        }

        static void shift(double[][] from, double[][] to) {
            IntStream.range(0, N).parallel().forEach(i -> {
                double sum = 0; // site: shift
                for (int j = 1; j < WIDTH; j++) {
                    to[i][j] = from[i][j - 1] / 3;
                    sum += to[i][j];
                }
                to[i][0] = sum;
            });
            System.out.println(Arrays.deepHashCode(to));
        }

        static IntStream items() {
            return IntStream.range(0, N).parallel();
        }

        public static void main(String[] arguments) {
            double[][] rows = rows();
            System.out.println(items().mapToDouble(i -> thirds(rows[i], WIDTH - i)).sum()); // site: sum
            System.out.println(items().mapToDouble(i -> thirds(rows[i], i == 7 ? WIDTH + 1 : WIDTH)).sum()); // site: throws
            shift(rows, rows());
            shift(rows, rows);
        }
    }

    /** For each of a site's calls. */
    private static List<Boolean> ranInGroups(Run run, String label) throws Exception {
        String prefix = "[sunda] " + run.site(label).name() + ": ";
        return run.output().stderr().lines().filter(line -> line.startsWith(prefix) && line.contains("items finished"))
                .map(line -> line.endsWith("in thread groups")).toList();
    }

    public static void main(String[] arguments) throws Exception {
        Run run = Simulator.launch("discrete", Program.class).switches("+TraceGPUOffload").compareOn("hsa");
        run.site("sum").items().assertExactly(Program.N, 0, 0);
        run.site("throws").items().assertExactly(Program.N - 1, 1, 0);
        Check.equal(List.of(true), ranInGroups(run, "sum"), "sum");
        Check.equal(List.of(false), ranInGroups(run, "throws"), "throws");
        Check.equal(List.of(true, false), ranInGroups(run, "shift"), "shift");
    }
}
