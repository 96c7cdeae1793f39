package sunda.runtime;

import java.lang.reflect.Array;
import java.util.concurrent.RecursiveAction;
import jdk.internal.misc.Unsafe;

/**
 * Makes the arrays for a call's values. Each element is stored before it is read, so they need not be cleared, which would take one thread
 * several times as long as a GPU takes to fill them. But the page tracker relies on a write to each page of a new object.
 */
public final class LargeArrays {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    /** Fewer are filled in a few milliseconds even on small pages. */
    private static final int LEAST_LENGTH = 1 << 21;
    private static final int PAGE_BYTES = 4096;
    private static final int MOST_ELEMENTS_OF_A_TASK = 1 << 20;
    /** HotSpot's second compiler takes a method on after about so many calls of its first compiler's code. */
    private static final int CALLS_TO_COMPILE = 6000;

    /** Only a hint, so races do no harm. */
    private static int warmUpsLeft = 4;

    private LargeArrays() {}

    /** Of ints, longs or doubles. */
    public static Object of(Class<?> type, int length) {
        if (length < LEAST_LENGTH) {
            Object array = uncleared(type, length);
            touch(array, 0, length);
            return array;
        }
        if (warmUpsLeft > 0) {
            warmUpsLeft--;
            warmUp();
        }
        long advice = adviseHugePages();
        try {
            Object array = uncleared(type, length);
            new Touching(array, 0, length).invoke();
            return array;
        } finally {
            endAdvice(advice);
        }
    }

    /** Only the second compiler leaves the clearing out, and only where the type is a constant. */
    private static Object uncleared(Class<?> type, int length) {
        if (type == int.class) {
            return UNSAFE.allocateUninitializedArray(int.class, length);
        }
        return type == long.class ? UNSAFE.allocateUninitializedArray(long.class, length)
                : UNSAFE.allocateUninitializedArray(double.class, length);
    }

    private static void warmUp() {
        Class<?>[] types = {int.class, long.class, double.class};
        for (int call = 0; call < CALLS_TO_COMPILE; call++) {
            uncleared(types[call % types.length], 0);
        }
    }

    /** Writes to each page of the elements [from, to). */
    private static void touch(Object array, int from, int to) {
        for (int at = to - 1; at >= from; at -= PAGE_BYTES / (array instanceof int[] ? Integer.BYTES : Long.BYTES)) {
            Array.setInt(array, at, 0);
        }
    }

    /** The faults of pages that the heap has never used take long. */
    @SuppressWarnings("serial")
    private static final class Touching extends RecursiveAction {
        private final Object array;
        private final int from;
        private final int to;

        Touching(Object array, int from, int to) {
            this.array = array;
            this.from = from;
            this.to = to;
        }

        @Override
        protected void compute() {
            int middle = from + to >>> 1;
            if (to - from > MOST_ELEMENTS_OF_A_TASK) {
                invokeAll(new Touching(array, from, middle), new Touching(array, middle, to));
            } else {
                touch(array, from, to);
            }
        }
    }

    /** Until {@link #endAdvice}, the heap's pages that are touched for the first time are huge ones. */
    private static native long adviseHugePages();

    private static native void endAdvice(long advice);
}
