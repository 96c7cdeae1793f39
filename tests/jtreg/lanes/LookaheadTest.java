/*
 * @test
 * @summary Lanes compute the prefixes of items and iterations that run in order, unless the rest changes what they read
 * @library /lib
 * @build sunda.test.* Forms
 * @run main LookaheadTest
 */

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

public class LookaheadTest {
    static class Program {
        /** Each leaf of the stock stream has whole blocks of items, which share a cell. */
        static final int N = 4096;
        static final int BLOCK = 4;
        static final SplittableRandom RANDOM = new SplittableRandom(1);

        static double[][] rows(int count) {
            double[][] rows = new double[count][];
            Arrays.setAll(rows, i -> RANDOM.doubles(40).toArray());
            return rows;
        }

        static double distance(double[] a, double[] b) {
            double sum = 0;
            for (int k = 0; k < a.length; k++) sum += (a[k] - b[k]) * (a[k] - b[k]);
            return sum;
        }

        static void accumulate(double[][] points, double[] centre, double[] sums, int[] cellOf) {
            IntStream.range(0, N).parallel().forEach(i -> {
                if (i % 7 == 3) return; // site: shared sums
                double d = distance(points[i], centre);
                sums[cellOf[i]] = sums[cellOf[i]] / 2 + d;
            });
        }

        /** Each item moves the row that the next one measures. */
        static void chain(double[][] points, double[] centre, int[] next) {
            IntStream.range(0, N).parallel().forEach(i -> {
                double d = distance(points[i], centre); // site: chain
                points[next[i]][0] += d;
            });
        }

        static void neighbours(double[][] points) {
            List<PriorityQueue<Double>> queues = new ArrayList<>();
            for (int i = 0; i < 200; i++) queues.add(new PriorityQueue<>(8));
            IntStream.range(0, queues.size()).parallel().forEach(i -> {
                PriorityQueue<Double> queue = queues.get(i); // site: queue
                for (int j = 0; j < 203; j++) {
                    if (j == i) continue;
                    double d = distance(points[i], points[j]);
                    if (queue.size() < 4 || -d > queue.peek()) queue.add(-d);
                    if (queue.size() > 4) queue.poll();
                }
            });
            System.out.println(queues.stream().map(Object::toString).toList().hashCode());
        }

        /** The rest writes what the prefix reads, in some items. A missing row ends the search. */
        static int[] search(double[][] points, double[] own, double[] written) {
            int[] found = new int[3];
            try {
                for (int j = 0; j < 100; j++) {
                    double d = distance(own, points[j]);
                    if (d < 5.5) {
                        written[j % 40] += 0.125;
                    }
                    for (int k = 0; k < j % 3; k++) found = Arrays.copyOf(found, 3 + k);
                    found[j % 3] += (int) (1e6 * d);
                    for (int k = 0; k < j % 2; k++) found = new int[] {found[2], found[0], found[1]}.clone();
                    if (d < 3) break;
                }
            } catch (NullPointerException e) {
                found[2] = -1;
            }
            return found;
        }

        static void project(double[][] columns, double[] direction) {
            IntStream.range(0, N).parallel().forEach(i -> {
                double[] column = columns[i]; // site: prefix and row
                double length = 0;
                for (int k = 0; k < column.length; k++) length += direction[k] * column[k];
                for (int k = 0; k < column.length; k++) column[k] -= direction[k] * length;
            });
        }

        public static void main(String[] args) {
            double[][] points = rows(N);
            double[] centre = rows(1)[0];
            double[] sums = new double[N];
            accumulate(points, centre, sums, IntStream.range(0, N).map(i -> i / BLOCK).toArray());
            chain(points, centre, IntStream.range(0, N).map(i -> i % BLOCK == BLOCK - 1 ? i : i + 1).toArray());
            double[][] others = rows(N);
            neighbours(others);
            double[][] own = rows(N);
            double[][] spare = rows(N);
            double[][] broken = others.clone();
            broken[97] = null;
            System.out.println(Arrays.deepHashCode(IntStream.range(0, 500).parallel()
                    .mapToObj(i -> search(i % 9 == 0 ? broken : others, own[i], i % 2 == 0 ? own[i] : spare[i])) // site: search
                    .toArray()));
            project(spare, centre);
            System.out.println(Arrays.deepHashCode(new Object[] {sums, points, own, spare}));
        }
    }

    public static void main(String[] args) throws Exception {
        Forms.check(Program.class, Map.of(Forms.ITEM_PREFIXES, List.of("shared sums", "prefix and row"),
                Forms.ITERATION_PREFIXES, List.of("queue", "search"), Forms.SCALAR, List.of("chain")));
    }
}
