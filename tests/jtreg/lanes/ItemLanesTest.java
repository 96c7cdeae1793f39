/*
 * @test
 * @summary Items run as the lanes of a vector, at each width, with the stock JVM's results
 * @library /lib
 * @build sunda.test.* Forms
 * @run main ItemLanesTest
 */

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;

public class ItemLanesTest {
    static class Program {
        /** No multiple of any width. */
        static final int N = 20_011;
        static final double[] REALS = {0, -0.0, 0.5, -2.5, 0x1p31, -0x1p31, 0x1p31 - 0.5, 0x1p63, -0x1p63, 1e300, Double.NaN,
            Double.MIN_VALUE, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, -0x1p31 - 1};
        static final long[] LONGS = {0, 1, -1, 7, -7, Integer.MAX_VALUE, Integer.MIN_VALUE, Long.MAX_VALUE, Long.MIN_VALUE, (1L << 53) + 1,
            -(1L << 53) - 3, 0x7FFFFFFFFFFFFDFFL, 0x100000000L};
        static volatile int level = 3;

        record Point(int x, long steps) {
        }

        record Span(double from, double to, double weight) {
            double mix() {
                return (weight + 2 * to) * from - to;
            }
        }

        static IntStream items() {
            return IntStream.range(0, N).parallel();
        }

        static void show(IntStream values) {
            System.out.println(Arrays.hashCode(values.toArray()));
        }

        static int diverge(int i) {
            int found = -1;
            int k = 0;
            search:
            for (; k < i % 13; k++) {
                for (int m = k; m < 9; m += 1 + i % 3) {
                    if ((i + m) % 7 == 0) continue search;
                    if (m * k == i % 29) {
                        found = m;
                        break search;
                    }
                }
                if (k == 11) return -i;
            }
            return switch (i % 5) {
                case 0, 3 -> found;
                case 1 -> k;
                default -> 31 * k + found;
            };
        }

        static int arithmetic(int i) {
            double x = REALS[i % REALS.length];
            long a = LONGS[i % LONGS.length];
            long b = LONGS[i / 17 % LONGS.length];
            long hash = (int) x + 3 * (long) x + 5L * (int) (float) x + Double.doubleToLongBits((double) a) + Float.floatToIntBits(a);
            hash = 31 * hash + Double.doubleToLongBits(Math.min(x, b) + x % (b + 0.5));
            hash = 31 * hash + Math.multiplyHigh(a, b) + Long.numberOfLeadingZeros(a) + (a >> b);
            if ((int) b != 0) hash = 31 * hash + (int) a / (int) b + 3L * ((int) a % (int) b);
            return Long.hashCode(b == 0 ? hash : 31 * hash + a / b + 3 * (a % b));
        }

        static long steps(int start) {
            long count = 0;
            for (long v = start + 1; v != 1; count++) v = v % 2 == 0 ? v / 2 : 3 * v + 1;
            return count;
        }

        static int tree(int n, int[] weights) {
            return n < 2 ? weights[n] : tree(n - 1, weights) + 100 / (n - 9) + tree(n - 2, weights);
        }

        static int orZero(int i, int[] weights) {
            try {
                return tree(i % 37 == 0 ? 10 : i % 8, weights);
            } catch (ArithmeticException e) {
                return 0;
            }
        }

        static int cell(int cell, int side, int[] table) {
            int sum = 0;
            for (int k = -2; k <= 2; k++) {
                sum = 3 * sum + table[cell / side * side + Math.max(0, Math.min(side - 1, cell % side + k))] * table[cell / side];
            }
            return sum;
        }

        static void countThenDivide(int i, int[] visits, int[] data) {
            visits[i]++;
            try {
                for (int k = 0; k < 20; k++) visits[i] += 1000 / (data[i] + k * k * 16);
            } catch (ArithmeticException e) {
                visits[i] = -visits[i];
            }
        }

        static int pick(int[][] rows, int i) {
            try {
                return rows[i % rows.length][i % 5];
            } catch (NullPointerException | ArrayIndexOutOfBoundsException e) {
                return -1;
            }
        }

        static int checked(int i) {
            try {
                return 100 / (i % 997);
            } catch (ArithmeticException e) {
                return String.valueOf(i).length();
            }
        }

        /** Each int is the map x -> a x + b on 16 bits. */
        static int compose(int f, int g) {
            return ((f >>> 16) * (g >>> 16) << 16) + ((g >>> 16) * f + g & 0xFFFF);
        }

        static void places(int[] data) {
            byte[] bytes = new byte[N];
            short[] reversed = new short[N];
            items().forEach(i -> bytes[i] += (byte) (i % 3 == 0 ? data[i] : data[data[i] & 255])); // site: gather
            items().filter(i -> data[i] > 0).forEach(i -> reversed[N - 1 - i] = (short) (bytes[i] * 999)); // site: scatter
            System.out.println(Arrays.hashCode(bytes) + " " + Arrays.hashCode(reversed));
            for (int side : new int[] {3, 131, 141}) {
                show(IntStream.range(0, side * side).parallel().map(c -> cell(c, side, data))); // site: cells
            }
        }

        static void exits(int[] data) {
            int[] visits = new int[N];
            items().forEach(i -> countThenDivide(i, visits, data)); // site: after a store
            System.out.println(Arrays.hashCode(visits));
            int[][] rows = new int[501][];
            Arrays.setAll(rows, r -> r == 77 ? null : Arrays.copyOfRange(data, r, r + (r == 300 ? 2 : 5)));
            show(items().map(i -> pick(rows, i))); // site: before any
            show(items().map(i -> orZero(i, data))); // site: recursion
        }

        static void folds(int[] data) {
            IntStream maps = items().filter(i -> i % 3 != 0).map(i -> data[i] << 17 | 1 << 16 | i); // site: ordered
            System.out.println(maps.reduce(1 << 16, Program::compose));
            System.out.println(items().map(i -> checked(i) << 17 | 1 << 16 | i).reduce(1 << 16, Program::compose)); // site: broken
            System.out.println(items().filter(i -> data[i] > 900).summaryStatistics()); // site: statistics
            System.out.println(items().mapToLong(i -> data[i]).reduce(0, Math::addExact)); // site: exact
            System.out.println(items().mapToDouble(i -> data[i] / 4.0).sum()); // site: compensated
        }

        static void shared(int[] data) {
            AtomicInteger tickets = new AtomicInteger();
            AtomicIntegerArray histogram = new AtomicIntegerArray(16);
            int[] drawn = items().filter(i -> i % 3 > 0).map(i -> tickets.getAndAdd(2)).toArray(); // site: tickets
            show(Arrays.stream(drawn).sorted());
            items().forEach(i -> histogram.addAndGet(data[i] & 15, i)); // site: histogram
            System.out.println(histogram);
            long[] bits = items().mapToLong(i -> ThreadLocalRandom.current().nextLong()).toArray(); // site: random
            System.out.println(Arrays.stream(bits).distinct().count());
            show(items().map(i -> i * level)); // site: volatile
            System.out.println(items().mapToObj(i -> new Point(i, steps(i))).toList().hashCode()); // site: objects
        }

        /** Neighbouring fields and elements, in both orders, and with a store or a bound between them. */
        static void pairs(int[] data) {
            Span[] spans = new Span[100];
            Arrays.setAll(spans, k -> new Span(k, REALS[k % 4] + k * k, -k));
            show(items().map(i -> (int) spans[i * 7 % 100].mix())); // site: fields
            show(items().map(i -> Long.hashCode(difference(LONGS, (data[i] >>> 1) % 12)))); // site: entries
            show(items().map(i -> Double.hashCode(Math.exp(data[i] / 99.0) + Math.log(i + 1)))); // site: tables
        }

        /** Its methods are large and are called often, so they stay calls, whose results are objects. */
        record Complex(double re, double im) {
            Complex wave() {
                double size = Math.exp(re / 8);
                return re > 30 ? this : new Complex(size * Math.cos(im), size * Math.sin(im) + Math.log(1 + Math.abs(re)));
            }

            int churn() {
                return wave().wave().wave().wave().wave().wave().wave().wave().hashCode();
            }
        }

        static long difference(long[] values, int at) {
            long upper = values[at + 1];
            return upper - 3 * values[at] + values[at + 1] * values[at];
        }

        public static void main(String[] args) {
            int[] data = new SplittableRandom(1).ints(N, -1000, 1000).toArray();
            show(items().map(i -> diverge(i))); // site: diverge
            show(items().map(i -> arithmetic(i))); // site: arithmetic
            places(data);
            pairs(data);
            show(items().map(i -> new Complex(data[i] / 30.0, i / 999.0).churn())); // site: calls
            exits(data);
            folds(data);
            shared(data);
        }
    }

    public static void main(String[] args) throws Exception {
        List<String> items = List.of("diverge", "arithmetic", "gather", "scatter", "cells", "after a store", "before any", "recursion",
                "ordered", "broken", "statistics", "exact", "compensated", "histogram", "random", "objects", "fields", "entries", "tables",
                "calls");
        Forms.check(Program.class, Map.of(Forms.ITEMS, items, Forms.SCALAR, List.of("volatile", "tickets")));
    }
}
