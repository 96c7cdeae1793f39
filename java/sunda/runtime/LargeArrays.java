package sunda.runtime;

import jdk.internal.misc.Unsafe;

/**
 * Makes the arrays for a call's values. Each element is stored before it is read, so they need not be cleared. But the page tracker relies
 * on a write to each page of a new object.
 */
public final class LargeArrays {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    /** Fewer are filled in a few milliseconds even on small pages. */
    private static final int LEAST_LENGTH = 1 << 21;
    private static final int PAGE_BYTES = 4096;

    private LargeArrays() {}

    public static int[] ofInts(int length) {
        int[] array = (int[]) (length < LEAST_LENGTH ? UNSAFE.allocateUninitializedArray(int.class, length) : allocate('I', length));
        for (int at = length - 1; at >= 0; at -= PAGE_BYTES / Integer.BYTES) {
            array[at] = 0;
        }
        return array;
    }

    public static long[] ofLongs(int length) {
        long[] array = (long[]) (length < LEAST_LENGTH ? UNSAFE.allocateUninitializedArray(long.class, length) : allocate('J', length));
        for (int at = length - 1; at >= 0; at -= PAGE_BYTES / Long.BYTES) {
            array[at] = 0;
        }
        return array;
    }

    public static double[] ofDoubles(int length) {
        double[] array =
                (double[]) (length < LEAST_LENGTH ? UNSAFE.allocateUninitializedArray(double.class, length) : allocate('D', length));
        for (int at = length - 1; at >= 0; at -= PAGE_BYTES / Double.BYTES) {
            array[at] = 0;
        }
        return array;
    }

    private static native Object allocate(char descriptor, int length);
}
