// expect: resume
// A kernel that spills scalar registers on an AMD GPU. LLVM 19 copied the registers that hold such spills for the whole
// wavefront, over those of waiting lanes. The fault depends on how registers are allocated, so do not simplify this.
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

@SuppressWarnings({"cast", "divzero", "fallthrough", "finally", "lossy-conversions"})
public class ScalarSpillsWhileLanesWait {
    static final class Late {
        static final int VALUE = onTheJvm(41);
    }
    static boolean g6;
    int[] g7;
    Kind[] g21;
    int h28(int v29) {
        return (((((v29 & 63) == 9 ? onTheJvm(v29) : v29) & 15) == 9 ? Late.VALUE : (switch (Kind.NORTH) { case NORTH -> (-1); case WEST ->
                v29; default -> v29; })) << Long.MIN_VALUE) + v29;
    }
    static int statich30(int depth, int v31) {
        v31 += (switch (((10 & 15) == 9 ? Late.VALUE : v31) & 3) { case 0 -> (v31 / (v31 | 1)); case 1, 2 -> v31; default -> (-1); });
        int v32 = (v31 % (v31 | 1));
        if (depth > 0) {
            v32 = statich30(depth - 1, ((v32 & 63) == 9 ? onTheJvm(v32) : 0));
            v32 = statich30(depth - 2, (v32 / -1));
        }
        return (switch (Kind.values()[v31 & 3]) { case NORTH -> (switch ((31 / (v32 | 1)) & 3) { case 0 -> v32; case 1, 2 -> v32; default
                -> v32; }); case WEST -> (switch (Kind.NORTH) { case NORTH -> (switch (v32 & 3) { case 0 -> v31; case 1, 2 -> v32; default
                -> v32; }); case WEST -> 10; default -> v31; }); default -> (~ v32); }) + v31 + v32;
    }
    double[] g36;
    static double[] g38;
    static int[][] g42;
    double[][] g43;

    void run(int round) {
        int n = 33 + 3 * round;
        int g1 = 3 + round / 2;
        int g2 = ints(1, 141 + round)[0];
        long g3 = longs(1, 144 + round)[0];
        float g4 = floats(1, 541 + round)[0];
        g6 = round == 2;
        g7 = ints(5 + round, 629 + round);
        byte[] g8 = bytes(50, 248 + round);
        long[] g9 = longs(40, 784 + round);
        float[] g10 = floats(33, 905 + round);
        double[] g11 = doubles(64, 65 + round);
        g21 = Kind.values();
        int[] g34 = ints(n, 438 + round);
        int[] g35 = ints(n, 105 + round);
        g36 = doubles(n + 2, 401 + round);
        g38 = doubles(n, 29 + round);
        int[] g39 = ints(n, 78 + round);
        int[] g40 = ints(2 * n, 84 + round);
        Cell[] g41 = cells(n, 459 + round);
        g42 = filled(new int[n][], k -> ints(3 + k % 4, k));
        g43 = filled(new double[n][], k -> doubles(3 + k % 4, 388 + round + k));
        IntStream.range(0, n).parallel().forEach(v33 -> {
            int v48 = g1;
            byte v49 = ((byte) (switch (g1 & 3) { case 0 -> g34[Math.min(n - 1, Math.max(0, 2 * v33 - 9))]; case 1, 2 -> g2; default ->
                    v33; }));
            float v50 = ((float) (2.0 * Double.POSITIVE_INFINITY + g36[v33 + 2]));
            try {
                for (int v51 = statich30(((10 & 15) == 9 ? Late.VALUE : v33) & 3, g7[2]) & 1; v51 <= g7.length - 2; v51++) g39[v33] +=
                        g7[v51 + 1] * 0;
                for (int v55 = 1; v55 < g43[v33].length; v55++) g43[v33][v55] = g43[v33][v55 - 1] + ((g38[v33] -= g36[v33 + 2]) - g11[(0
                        >>> 1) % g11.length]);
            } finally {
                g42[v33][((((g34[Math.min(n - 1, Math.max(0, 2 * v33 - 9))] & 63) == 9 ? onTheJvm(v33) : g40[(v33 + 1) % n]) / ((switch
                        (v33 & 3) { case 0 -> v33; case 1, 2 -> g34[Math.min(n - 1, Math.max(0, 2 * v33 - 9))]; default -> 31; }) | 1)) >>>
                        1) % g42[v33].length] += v33;
                try {
                    if ((((int) ((char) v50)) & 7) == 3) return;
                    int v60 = v48;
                    g38[v33] += g38[v33];
                } finally {
                    g41[v33].i += g41[v33].next == null ? 1 : 2;
                    g42[v33][(((int) ((short) g3)) >>> 1) % g42[v33].length] += (switch (g21[v33 & 3]) { case NORTH -> (v48 >>> v33); case
                            WEST -> (g6 ? g1 : v33); default -> h28(g40[n + v33]); });
                }
                v48 += g43[v33][(((v33 & 63) == 9 ? onTheJvm(v48) : g35[Math.max(v33 - 1, 0)]) >>> 1) % g43[v33].length];
            }
            if (((switch (Kind.SOUTH) { case NORTH -> statich30(v48 & 3, 0); case WEST -> h28(v33); default -> (v48 >> 10); }) & 63) == 5)
                    g40[n + v33] = onTheJvm(g40[n + v33]);
            for (int v61 = statich30((switch (32 & 3) { case 0 -> g40[(v33 + 1) % n]; case 1, 2 -> 1000; default -> 0x9E3779B9; }) & 3,
                    (switch (Kind.WEST) { case NORTH -> v33; case WEST -> v33; default -> v48; })) & 1; v61 <= g42[v33].length - 2; v61++)
                    g39[v33] += g42[v33][v61 + 1] * ((v48 += v33) + g39[v33]);
            try {
                g40[n + v33] += g38[v33];
            } finally {
                switch (65536 & 3) {
                    case 0: {
                        v48 += (switch (Kind.SOUTH) { case NORTH -> (g40[n + v33] + g35[Math.max(v33 - 1, 0)]); case WEST -> (v33 & g40[n +
                                v33]); default -> ((v33 & 63) == 9 ? onTheJvm(g2) : 1); });
                    }
                    case 1: {
                        v50 = g10[(v48 >>> 1) % g10.length];
                        g43[v33][((((g40[n + v33] & 15) == 9 ? Late.VALUE : g39[v33]) >>> (0x9E3779B9 ^ (-7))) >>> 1) % g43[v33].length] *=
                                ((double) g4);
                        g38[v33] = ((((int) ((short) g3)) >>> (g8[(1 >>> 1) % g8.length] & 255)) / (double) 16);
                    }
                    break;
                    default: {
                        g42[v33] = (new int[] {((int) ((-1L) % (0x100000000L | 1))), ((switch (g39[v33] & 3) { case 0 -> g35[Math.max(v33 -
                                1, 0)]; case 1, 2 -> g40[n + v33]; default -> 10; }) * (switch (g39[v33] & 3) { case 0 -> 31; case 1, 2 ->
                                g39[v33]; default -> g35[Math.max(v33 - 1, 0)]; })), 1000});
                    }
                    case 3: {
                        long v65 = ((g3 * g3) * 31 + g9[((-7) >>> 1) % g9.length]);
                        v65 <<= ((switch (Kind.EAST) { case NORTH -> g39[v33]; case WEST -> v48; default -> v33; }) & ((int) ((short)
                                v65)));
                    }
                }
                boolean v66 = g6;
            }
            g39[v33] += ((statich30((10 % 1000) & 3, ((v48 & 15) == 9 ? Late.VALUE : Integer.MIN_VALUE)) & 63) == 9 ? onTheJvm(((v33 & 63)
                    == 9 ? onTheJvm(v48) : (switch ((-1) & 3) { case 0 -> g40[n + v33]; case 1, 2 -> 31; default -> g39[v33]; }))) :
                    g34[Math.min(n - 1, Math.max(0, 2 * v33 - 9))]) + v48 + v49 + Float.hashCode(v50);
        });
        show((Object) g38, (Object) g39, (Object) g40, (Object) g41, (Object) g42, (Object) g43);
    }

    public static void main(String[] args) {
        for (int round : new int[] {1, 1, 1, 1, 1, 0, }) new ScalarSpillsWhileLanesWait().run(round);
    }

    enum Kind { NORTH, EAST, SOUTH, WEST }

    static final class Cell {
        byte b;
        boolean z;
        short s;
        char c;
        int i;
        float f;
        long l;
        double d;
        int[] row;
        Cell next;
        Cell link;
        Object tag;
        Cell(int i, double d, int[] row) {
            this.i = i;
            this.d = d;
            this.row = row;
        }
        int bump(int by) { return i += by; }
    }

    static long edgy(SplittableRandom random) {
        long[] edges = {0, 1, -1, Integer.MIN_VALUE, Integer.MAX_VALUE, Long.MIN_VALUE, Long.MAX_VALUE, 1L << 53, 32, 64, 128, 65_535};
        return random.nextInt(8) == 0 ? edges[random.nextInt(edges.length)] : random.nextLong() >> random.nextInt(60);
    }

    static double edgyReal(SplittableRandom random) {
        double[] edges = {0, -0.0, Double.NaN, 1 / 0.0, -1 / 0.0, Double.MIN_VALUE, Double.MAX_VALUE, 1e-40, 0x1p31, -0x1p63, 0.5, -2.5};
        return random.nextInt(16) == 0 ? edges[random.nextInt(edges.length)] : Math.scalb(random.nextDouble(-1, 1), random.nextInt(-4, 40));
    }

    static long[] longs(int n, int seed) {
        SplittableRandom random = new SplittableRandom(seed);
        long[] values = new long[n];
        Arrays.setAll(values, k -> edgy(random));
        return values;
    }

    static int[] ints(int n, int seed) {
        return Arrays.stream(longs(n, seed)).mapToInt(value -> (int) value).toArray();
    }

    static double[] doubles(int n, int seed) {
        SplittableRandom random = new SplittableRandom(seed);
        double[] values = new double[n];
        Arrays.setAll(values, k -> edgyReal(random));
        return values;
    }

    static float[] floats(int n, int seed) {
        double[] wide = doubles(n, seed);
        float[] values = new float[n];
        for (int k = 0; k < n; k++) values[k] = (float) wide[k];
        return values;
    }

    static byte[] bytes(int n, int seed) {
        byte[] values = new byte[n];
        new SplittableRandom(seed).nextBytes(values);
        return values;
    }

    static <T> T[] filled(T[] array, IntFunction<T> element) {
        Arrays.setAll(array, element);
        return array;
    }

    static Cell[] cells(int n, int seed) {
        int[] values = ints(n, seed);
        Cell[] cells = filled(new Cell[n], k -> new Cell(values[k], values[k] / 8.0, ints(3 + k % 5, seed + k)));
        for (int k = 0; k < n; k++) cells[k].next = k % 41 == 40 ? null : new Cell(k, -k, k % 3 == 0 ? cells[k].row : new int[3]);
        for (int k = 0; k < n; k++) cells[k].tag = k % 37 == 36 ? "tag" : (Object) values[k];
        return cells;
    }

    static int onTheJvm(int value) {
        return Thread.holdsLock(Kind.NORTH) ? 0 : value + 1;
    }

    static void show(Object... values) {
        Map<Object, Integer> seen = new IdentityHashMap<>();
        for (Object value : values) {
            String text = describe(value, seen);
            String start = text.substring(0, Math.min(text.length(), 70)).replaceAll("[^ -~]", "?");
            System.out.println(start + " #" + Integer.toHexString(text.hashCode()));
        }
    }

    static String describe(Object value, Map<Object, Integer> seen) {
        if (value instanceof Optional<?> optional) return describe(optional.orElse(null), seen);
        if (value == null || value instanceof Number || value instanceof String) return String.valueOf(value);
        // Which references are to one object is part of the answer.
        Integer earlier = seen.putIfAbsent(value, seen.size());
        if (earlier != null) return "@" + earlier;
        if (value instanceof Cell c) {
            return describe(new Object[] {c.b, "" + c.z, c.s, (int) c.c, c.i, c.f, c.l, c.d, c.row, c.next, c.link, c.tag}, seen);
        }
        Object[] parts = value instanceof List<?> list ? list.toArray() : value instanceof Object[] array ? array : null;
        if (parts == null) return Arrays.deepToString(new Object[] {value});
        StringBuilder text = new StringBuilder("[");
        for (Object part : parts) text.append(describe(part, seen)).append(' ');
        return text + "]";
    }
}
