// expect: any
// Recursive calls that exit by many ways. As relocatable code, NVIDIA's driver kept an exit's number in a register of the
// whole warp, whose threads had diverged. The fault depends on how registers are allocated, so do not simplify this.
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

@SuppressWarnings({"cast", "divzero", "fallthrough", "finally", "lossy-conversions"})
public class RecursionWithManyExits {
    static boolean g6;
    double[] g11;
    Cell[] g12;
    static Shape[] g19;
    Kind[] g21;
    String[] g22;
    static Map<Integer, Integer> g25;
    long h28(int v29) {
        return Math.negateExact((0x100000000L << (32 * 31 + v29))) + v29;
    }
    static long statich30(int v31, int v32) {
        return 0L + v31 + v32;
    }
    int h38(int depth, int v39, double v40, long v41) {
        v40 = (g6 ? g11[(g19[(v39 >>> 1) % g19.length].size(v39) >>> 1) % g11.length] : ((g6 && g6) ? v40 : v40));
        for (int v42 = ("\u00e9t\u00e9".length() << statich30(v39, v39)) & 7; v42 < g12.length; v42++) if (v42 != v42) v40 += v40 /
                g12[v42].d;
        v41 = g19[(2 >>> 1) % g19.length].twice(Math.toIntExact(h28(v39) >> 20));
        int v47 = ((Shape) new Disc(v39)).size(v39);
        if (depth > 0) {
            v47 = h38(depth - 1, Math.addExact(v39, v47), (v40 -= v40), (~ v41));
        }
        return (v47 * 31 + v47) + v39 + Double.hashCode(v40) + Long.hashCode(v41) + v47;
    }
    int[] g53;

    void run(int round) {
        int n = 2500 + 3 * round;
        double g5 = doubles(1, 962 + round)[0];
        g6 = round == 2;
        g11 = doubles(64, 528 + round);
        g12 = linked(cells(45, 995 + round));
        Shape g18 = shapes(4, 4)[(14 + round) % 4];
        g19 = shapes(24, 1 + (775 + round) % 4);
        g21 = Kind.values();
        g22 = new String[] {"abc", "Aa", "BB", "\u03c0r2"};
        g25 = lookup(40, 741 + round);
        int[] g49 = ints(4 * n, 894 + round);
        long[] g51 = longs(n + 2, 396 + round);
        g53 = ints(n, 353 + round);
        int[] g54 = round % 2 == 0 ? g53 : g53.clone();
        Cell[] g55 = cells(n, 409 + round);
        int[][] g56 = filled(new int[n][], k -> k % 4 == 0 ? g55[k].row : ints(4, k));
        int[] g71 = ints(n, 355 + round);
        IntStream.range(0, n).parallel().forEach(v48 -> {
            try {
                int v62 = g25.getOrDefault((g54[v48] % (33 | 1)) & 63, ((int) g51[v48 + 2])).intValue();
                Object v63 = ((Object) g22[v48 & 3]);
                boolean v64 = (g21[(-7) & 3] == g21[1 & 3]);
                int[] v65 = (new int[] {(g49[4 * v48 + 3] << g54[v48]), (v62 / -1), v62});
                g55[v48].link = g12[(h38(v48 & 3, v62, g5, g51[v48 + 2]) >>> 1) % g12.length];
                for (long v66 = g18.twice(v48); v66 > 1 && v66 % 7 != 0; v62++) v66 = Math.addExact(Math.multiplyExact(v66, 3L), 1L);
                g53[v48] += g56[v48].length + v62 + v65[1];
            } catch (RuntimeException e) {
                g71[v48] = note(e);
            }
        });
        show((Object) g53, (Object) g54, (Object) g55, (Object) g56, (Object) g71);
    }

    public static void main(String[] args) {
        for (int round : new int[] {0, 1, 2, }) new RecursionWithManyExits().run(round);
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

    interface Shape {
        int size(int scale);
        default long twice(int scale) { return (long) size(scale) + size(scale + 1); }
    }

    record Disc(int radius) implements Shape {
        @Override public int size(int scale) { return 3 * radius * radius * scale; }
    }

    static class Square implements Shape {
        final int side;
        Square(int side) { this.side = side; }
        @Override public int size(int scale) { return side * side + scale; }
    }

    static final class Cube extends Square {
        Cube(int side) { super(side); }
        @Override public int size(int scale) { return super.size(scale) * side; }
        @Override public long twice(int scale) { return side - scale; }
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

    static Cell[] linked(Cell[] cells) {
        for (int k = 0; k < cells.length; k++) cells[k].link = k % 29 == 28 ? null : cells[(k * 7 + 3) % cells.length];
        return cells;
    }

    static Shape[] shapes(int n, int kinds) {
        return filled(new Shape[n], k -> switch (k % kinds) {
            case 0 -> new Square(k);
            case 1 -> new Disc(k);
            case 2 -> new Cube(k);
            default -> scale -> scale ^ k;
        });
    }

    static Map<Integer, Integer> lookup(int n, int seed) {
        Map<Integer, Integer> map = new HashMap<>();
        for (int value : ints(n, seed)) map.put(value & 63, value);
        return map;
    }

    static int note(Throwable thrown) {
        // A nested parallel stream wraps what another thread has thrown in a new exception of the same class.
        if (thrown.getCause() != null && thrown.getCause().getClass() == thrown.getClass()) return note(thrown.getCause());
        StackTraceElement top = Arrays.stream(thrown.getStackTrace()).filter(frame -> frame.getModuleName() == null).findFirst().get();
        return (thrown + " " + top.getMethodName() + ":" + top.getLineNumber()).hashCode();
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
