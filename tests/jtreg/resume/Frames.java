import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import java.util.function.IntUnaryOperator;
import sunda.test.Check;

/** Runs frames that are filled by hand, and compares each with a plain call of its method. */
final class Frames {
    private static final List<Object> SEEN = new ArrayList<>();

    interface Greeter {
        default void greet(int times) {
            SEEN.add(word().repeat(times));
        }

        private String word() {
            return "hello";
        }
    }

    static final class Pupil extends AbstractList<String> implements Greeter {
        private int secret = 7;

        @Override
        public String get(int index) {
            return "item " + index;
        }

        @Override
        public int size() {
            return 2;
        }

        @Override
        public String toString() {
            return "overridden";
        }

        @Override
        public void greet(int times) {
            Greeter.super.greet(times);
            modCount = times;
            removeRange(0, 0);
            SEEN.add(super.toString() + modCount + twice());
        }

        static void trim(Pupil other) {
            try {
                other.removeRange(0, 0);
            } catch (NullPointerException e) {
                SEEN.add(e.getMessage());
            }
        }

        private int twice() {
            return 2 * secret;
        }

        void capture(int addend) throws IOException {
            IntUnaryOperator plain = x -> x + secret + addend;
            IntSupplier storable = (IntSupplier & Serializable) () -> addend;
            new ObjectOutputStream(new ByteArrayOutputStream()).writeObject(storable);
            SEEN.add(plain.applyAsInt(1) + " " + storable.getAsInt());
        }
    }

    record Pair(Object first, long second) {}

    public static final class Unloadable {
        public static void count(int[] cell) {
            cell[0]++;
        }
    }

    private Frames() {}

    static int heavy(int n) {
        int sum = 0;
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < i; j++) sum += i ^ j;
        }
        return sum;
    }

    static void build(int n) {
        for (int round = 0; round < 2; round++) SEEN.add(new Pair(new Pair(heavy(n) > 9 ? "big" : "small", round), n));
    }

    static int length(int[][] rows, int row) {
        return rows[row].length;
    }

    static void guarded(int[][] rows) {
        try {
            SEEN.add(length(rows, 0));
        } catch (NullPointerException e) {
            SEEN.add(e.getMessage());
            SEEN.add(Arrays.asList(e.getStackTrace()).subList(0, 2));
        } finally {
            SEEN.add(new Throwable().getStackTrace()[0].toString());
        }
    }

    static void careless(long[] longs, String[] texts, int n) {
        for (int i = -1; i <= 2; i++) {
            try {
                SEEN.add(new Pair(7 % (i + n), 5L / i));
            } catch (ArithmeticException ignored) {
                SEEN.add("zero");
            }
            try {
                longs[i] = 2.0 * longs[i - 1] > 1 ? 8L : 9L;
                texts[i] = "stored";
            } catch (IndexOutOfBoundsException ignored) {
                SEEN.add("bounds " + Arrays.toString(longs));
            } catch (NullPointerException e) {
                SEEN.add(e.getMessage());
            }
        }
    }

    interface Action {
        void run() throws Exception;
    }

    static void compare(String what, Action plain, Runnable resumed) throws Exception {
        SEEN.clear();
        plain.run();
        List<Object> expected = List.copyOf(SEEN);
        SEEN.clear();
        resumed.run();
        Check.equal(expected, SEEN, what);
        System.out.println(what + ": " + SEEN);
    }

    static Runnable start(Class<?> owner, String name, Object... locals) throws ReflectiveOperationException {
        return Continuations.frame(null, Continuations.method(owner, name), 0, List.of(locals));
    }

    static void access() throws Exception {
        Pupil pupil = new Pupil();
        compare("super, protected and private", () -> pupil.greet(3), start(Pupil.class, "greet", pupil, 3));
        compare("protected, of null", () -> Pupil.trim(null), start(Pupil.class, "trim"));
        compare("default method", () -> new Greeter() {}.greet(2), start(Greeter.class, "greet", pupil, 2));
        compare("lambdas", () -> pupil.capture(5), start(Pupil.class, "capture", pupil, 5));
    }

    static void hiddenClass() throws Exception {
        Consumer<String> add = SEEN::add;
        Continuations.Code accept = new Continuations.Code(add.getClass(), "accept", "(Ljava/lang/Object;)V", List.of());
        compare("a lambda's own class", () -> add.accept("x"), Continuations.frame(null, accept, 0, List.of(add, "x")));
    }

    static void unfinishedObjects() throws Exception {
        Continuations.Code build = Continuations.method(Frames.class, "build");
        Continuations.Code heavy = Continuations.method(Frames.class, "heavy");
        Runnable outer = Continuations.frame(null, build, ~build.bciOf("heavy"), List.of(6, 0), SEEN);
        Continuations.frame(outer, heavy, heavy.bciOf("ixor"), List.of(6, 0, 1, 0), 0, 1, 0);
        compare("call among a constructor's arguments", () -> build(6), outer);
        compare("constructor", () -> build(6),
                Continuations.frame(null, build, build.bciOf("<init>"), List.of(6, 0), SEEN, null, null, null, null, "big", 0L));
    }

    static void exceptions() throws Exception {
        Continuations.Code guarded = Continuations.method(Frames.class, "guarded");
        Continuations.Code length = Continuations.method(Frames.class, "length");
        for (int[][] rows : List.of(new int[1][], new int[1][4])) {
            Runnable outer = Continuations.frame(null, guarded, ~guarded.bciOf("length"), List.of((Object) rows), SEEN);
            Continuations.frame(outer, length, length.bciOf("arraylength"), List.of(), (Object) rows[0]);
            compare("message and trace", () -> guarded(rows), outer);
        }
    }

    static void ignoredExceptions() throws Exception {
        compare("ignored", () -> careless(new long[2], new String[1], 1), start(Frames.class, "careless", new long[2], new String[1], 1));
        compare("ignored, but for null", () -> careless(new long[3], null, -2),
                Continuations.frame(null, Continuations.method(Frames.class, "careless"), 0, Arrays.asList(new long[3], null, -2)));
    }

    static WeakReference<ClassLoader> resumeInOwnLoader() throws Exception {
        URL classes = Frames.class.getProtectionDomain().getCodeSource().getLocation();
        try (URLClassLoader loader = new URLClassLoader(new URL[] {classes}, null)) {
            int[] cell = {0};
            start(loader.loadClass(Unloadable.class.getName()), "count", (Object) cell).run();
            Check.equal(1, cell[0], "count");
            return new WeakReference<>(loader);
        }
    }

    static void refusals() throws Exception {
        Continuations.Code heavy = Continuations.method(Frames.class, "heavy");
        try {
            Continuations.frame(null, heavy, ~0, List.of(1));
            throw new AssertionError("made a frame inside a call that is none");
        } catch (InternalError e) {
            Check.contains(e.getMessage(), "cannot resume Frames.heavy(I)I at bytecode 0");
        }
        try {
            Continuations.frame(null, heavy, 0, List.of("text"));
            throw new AssertionError("put a reference where an int belongs");
        } catch (InternalError e) {
            Check.contains(e.getMessage(), "wrong type");
        }
    }

    public static void main(String[] args) throws Exception {
        access();
        hiddenClass();
        unfinishedObjects();
        exceptions();
        ignoredExceptions();
        refusals();
        WeakReference<ClassLoader> loader = resumeInOwnLoader();
        System.gc();
        Check.that(loader.get() == null, "a continuation keeps its class from being unloaded");
    }
}
