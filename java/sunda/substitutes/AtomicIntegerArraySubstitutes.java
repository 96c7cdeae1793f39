package sunda.substitutes;

import java.util.concurrent.atomic.AtomicIntegerArray;
import jdk.internal.misc.Unsafe;

/** The same accesses through Unsafe, which the compiler knows, instead of a VarHandle. */
public final class AtomicIntegerArraySubstitutes {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long ARRAY = UNSAFE.objectFieldOffset(AtomicIntegerArray.class, "array");
    private static final long FIRST = ArrayLayout.firstElement(int[].class);

    private AtomicIntegerArraySubstitutes() {
    }

    public static int get(AtomicIntegerArray cells, int i) {
        return has(cells, i) ? UNSAFE.getIntVolatile(array(cells), offset(i)) : cells.get(i);
    }

    public static int getPlain(AtomicIntegerArray cells, int i) {
        return has(cells, i) ? array(cells)[i] : cells.getPlain(i);
    }

    public static void set(AtomicIntegerArray cells, int i, int value) {
        if (has(cells, i)) UNSAFE.putIntVolatile(array(cells), offset(i), value);
        else cells.set(i, value);
    }

    public static void setPlain(AtomicIntegerArray cells, int i, int value) {
        if (has(cells, i)) array(cells)[i] = value;
        else cells.setPlain(i, value);
    }

    public static int getAndSet(AtomicIntegerArray cells, int i, int value) {
        return has(cells, i) ? UNSAFE.getAndSetInt(array(cells), offset(i), value) : cells.getAndSet(i, value);
    }

    public static boolean compareAndSet(AtomicIntegerArray cells, int i, int expected, int value) {
        return has(cells, i) ? UNSAFE.compareAndSetInt(array(cells), offset(i), expected, value)
                : cells.compareAndSet(i, expected, value);
    }

    public static boolean weakCompareAndSetVolatile(AtomicIntegerArray cells, int i, int expected, int value) {
        return has(cells, i) ? UNSAFE.compareAndSetInt(array(cells), offset(i), expected, value)
                : cells.weakCompareAndSetVolatile(i, expected, value);
    }

    public static int getAndIncrement(AtomicIntegerArray cells, int i) {
        return has(cells, i) ? add(cells, i, 1) : cells.getAndIncrement(i);
    }

    public static int getAndDecrement(AtomicIntegerArray cells, int i) {
        return has(cells, i) ? add(cells, i, -1) : cells.getAndDecrement(i);
    }

    public static int getAndAdd(AtomicIntegerArray cells, int i, int delta) {
        return has(cells, i) ? add(cells, i, delta) : cells.getAndAdd(i, delta);
    }

    public static int incrementAndGet(AtomicIntegerArray cells, int i) {
        return has(cells, i) ? add(cells, i, 1) + 1 : cells.incrementAndGet(i);
    }

    public static int decrementAndGet(AtomicIntegerArray cells, int i) {
        return has(cells, i) ? add(cells, i, -1) - 1 : cells.decrementAndGet(i);
    }

    public static int addAndGet(AtomicIntegerArray cells, int i, int delta) {
        return has(cells, i) ? add(cells, i, delta) + delta : cells.addAndGet(i, delta);
    }

    private static int add(AtomicIntegerArray cells, int i, int delta) {
        return UNSAFE.getAndAddInt(array(cells), offset(i), delta);
    }

    private static boolean has(AtomicIntegerArray cells, int i) {
        return i >= 0 && i < cells.length();
    }

    private static int[] array(AtomicIntegerArray cells) {
        return (int[]) UNSAFE.getReference(cells, ARRAY);
    }

    private static long offset(int i) {
        return FIRST + (long) i * Integer.BYTES;
    }
}
