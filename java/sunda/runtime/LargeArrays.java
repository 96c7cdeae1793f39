package sunda.runtime;

import jdk.internal.misc.Unsafe;

/**
 * Makes the arrays for a call's values. Each element is stored before it is read, so they need not be cleared, though HotSpot clears all
 * large ones. But the page tracker relies on a write to each page of a new object.
 */
public final class LargeArrays {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    /** Fewer are filled in a few milliseconds even on small pages. */
    private static final int LEAST_LENGTH = 1 << 21;
    private static final int PAGE_BYTES = 4096;

    private LargeArrays() {}

    /** Of ints, longs or doubles. */
    public static Object of(Class<?> type, int length) {
        if (length >= LEAST_LENGTH) {
            return allocate(type.descriptorString().charAt(0), length);
        }
        Object array = UNSAFE.allocateUninitializedArray(type, length);
        for (int at = length - 1; at >= 0; at -= PAGE_BYTES / (type == int.class ? Integer.BYTES : Long.BYTES)) {
            if (array instanceof int[] ints) {
                ints[at] = 0;
            } else if (array instanceof long[] longs) {
                longs[at] = 0;
            } else {
                ((double[]) array)[at] = 0;
            }
        }
        return array;
    }

    private static native Object allocate(char descriptor, int length);
}
