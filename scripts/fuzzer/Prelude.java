import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;

/** What generated programs inherit. Blank lines part the members: a shrunk program takes along those that it names. */
class Prelude {
    enum Kind { NORTH, EAST, SOUTH, WEST }

    record Vec(double x, float y, int z) {
        Vec plus(Vec o) { return new Vec(x + o.x, y + o.y, z + o.z); }
        Vec times(int k) { return new Vec(x * k, y * k, z * k); }
        Vec nearer(Vec o) { return z < o.z ? this : o; }
        double dot(Vec o) { return x * o.x + y * o.y + z * o.z; }
    }

    record Segment(Vec from, Vec to) {
        Segment reversed() { return new Segment(to, from); }
    }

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

    static final class Mishap extends RuntimeException {
        private static final long serialVersionUID = 1;
        final int code;
        Mishap(int code) { this.code = code; }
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

    static Cell[] linked(Cell[] cells) {
        for (int k = 0; k < cells.length; k++) cells[k].link = k % 29 == 28 ? null : cells[(k * 7 + 3) % cells.length];
        return cells;
    }

    static Vec[] vecs(int n, int seed) {
        double[] reals = doubles(2 * n, seed);
        return filled(new Vec[n], k -> new Vec(reals[k], (float) reals[n + k], k * seed % 97));
    }

    static Shape[] shapes(int n, int kinds) {
        return filled(new Shape[n], k -> switch (k % kinds) {
            case 0 -> new Square(k);
            case 1 -> new Disc(k);
            case 2 -> new Cube(k);
            default -> scale -> scale ^ k;
        });
    }

    static IntUnaryOperator operator(int which) {
        return which % 3 == 0 ? x -> x * 31 + which : which % 3 == 1 ? Integer::reverse : operator(0).andThen(operator(1));
    }

    static List<Integer> boxes(int n, int seed) {
        return new ArrayList<>(Arrays.stream(ints(n, seed)).boxed().toList());
    }

    static Map<Integer, Integer> lookup(int n, int seed) {
        Map<Integer, Integer> map = new HashMap<>();
        for (int value : ints(n, seed)) map.put(value & 63, value);
        return map;
    }

    static long compose(long f, long g) {
        // Each half is a coefficient of x -> (1 + 2a) * x + b: associative, not commutative, and zero is the identity.
        int scale = 1 + (int) (g >> 32) * 2;
        return (long) ((int) (f >> 32) * scale + (int) (g >> 32)) << 32 | (int) f * scale + (int) g & 0xFFFF_FFFFL;
    }

    static int onTheJvm(int value) {
        return Thread.holdsLock(Kind.NORTH) ? 0 : value + 1;
    }

    static int note(Throwable thrown) {
        // A nested parallel stream wraps what another thread has thrown in a new exception of the same class.
        if (thrown.getCause() != null && thrown.getCause().getClass() == thrown.getClass()) return note(thrown.getCause());
        StackTraceElement top = Arrays.stream(thrown.getStackTrace()).filter(frame -> frame.getModuleName() == null).findFirst().get();
        return (thrown + " " + top.getMethodName() + ":" + top.getLineNumber()).hashCode();
    }

    static void inOwnPool(Runnable stream) {
        ForkJoinPool pool = new ForkJoinPool(3);
        pool.submit(stream).join();
        pool.shutdown();
    }

    static void showFailureOf(Runnable stream) {
        try {
            stream.run();
            show("nothing was thrown");
        } catch (RuntimeException e) {
            // An exception from another thread of the pool arrives wrapped in a copy.
            show(note(e.getCause() == null ? e : e.getCause()));
        }
        ForkJoinPool.commonPool().awaitQuiescence(1, TimeUnit.MINUTES);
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
