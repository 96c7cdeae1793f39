package sunda.substitutes;

import java.util.concurrent.atomic.AtomicLongArray;
import jdk.internal.misc.Unsafe;

/** The same accesses through Unsafe, which the compiler knows, instead of a VarHandle. */
public final class AtomicLongArraySubstitutes {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long ARRAY = UNSAFE.objectFieldOffset(AtomicLongArray.class, "array");
    private static final long FIRST = ArrayLayout.firstElement(long[].class);

    private AtomicLongArraySubstitutes() {
    }

    public static long get(AtomicLongArray cells, int i) {
        return has(cells, i) ? UNSAFE.getLongVolatile(array(cells), offset(i)) : cells.get(i);
    }

    public static long getPlain(AtomicLongArray cells, int i) {
        return has(cells, i) ? array(cells)[i] : cells.getPlain(i);
    }

    public static void set(AtomicLongArray cells, int i, long value) {
        if (has(cells, i)) UNSAFE.putLongVolatile(array(cells), offset(i), value);
        else cells.set(i, value);
    }

    public static void setPlain(AtomicLongArray cells, int i, long value) {
        if (has(cells, i)) array(cells)[i] = value;
        else cells.setPlain(i, value);
    }

    public static long getAndSet(AtomicLongArray cells, int i, long value) {
        return has(cells, i) ? UNSAFE.getAndSetLong(array(cells), offset(i), value) : cells.getAndSet(i, value);
    }

    public static boolean compareAndSet(AtomicLongArray cells, int i, long expected, long value) {
        return has(cells, i) ? UNSAFE.compareAndSetLong(array(cells), offset(i), expected, value)
                : cells.compareAndSet(i, expected, value);
    }

    public static boolean weakCompareAndSetVolatile(AtomicLongArray cells, int i, long expected, long value) {
        return has(cells, i) ? UNSAFE.compareAndSetLong(array(cells), offset(i), expected, value)
                : cells.weakCompareAndSetVolatile(i, expected, value);
    }

    public static long getAndIncrement(AtomicLongArray cells, int i) {
        return has(cells, i) ? add(cells, i, 1) : cells.getAndIncrement(i);
    }

    public static long getAndDecrement(AtomicLongArray cells, int i) {
        return has(cells, i) ? add(cells, i, -1) : cells.getAndDecrement(i);
    }

    public static long getAndAdd(AtomicLongArray cells, int i, long delta) {
        return has(cells, i) ? add(cells, i, delta) : cells.getAndAdd(i, delta);
    }

    public static long incrementAndGet(AtomicLongArray cells, int i) {
        return has(cells, i) ? add(cells, i, 1) + 1 : cells.incrementAndGet(i);
    }

    public static long decrementAndGet(AtomicLongArray cells, int i) {
        return has(cells, i) ? add(cells, i, -1) - 1 : cells.decrementAndGet(i);
    }

    public static long addAndGet(AtomicLongArray cells, int i, long delta) {
        return has(cells, i) ? add(cells, i, delta) + delta : cells.addAndGet(i, delta);
    }

    private static long add(AtomicLongArray cells, int i, long delta) {
        return UNSAFE.getAndAddLong(array(cells), offset(i), delta);
    }

    private static boolean has(AtomicLongArray cells, int i) {
        return i >= 0 && i < cells.length();
    }

    private static long[] array(AtomicLongArray cells) {
        return (long[]) UNSAFE.getReference(cells, ARRAY);
    }

    private static long offset(int i) {
        return FIRST + (long) i * Long.BYTES;
    }
}
