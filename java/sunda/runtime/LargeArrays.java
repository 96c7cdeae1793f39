package sunda.runtime;

/** Makes the arrays for a call's values. */
public final class LargeArrays {
    /** Fewer are cleared in a few milliseconds even on small pages. */
    private static final int LEAST_LENGTH = 1 << 21;

    private LargeArrays() {}

    public static int[] ofInts(int length) {
        return length < LEAST_LENGTH ? new int[length] : (int[]) allocate('I', length);
    }

    public static long[] ofLongs(int length) {
        return length < LEAST_LENGTH ? new long[length] : (long[]) allocate('J', length);
    }

    public static double[] ofDoubles(int length) {
        return length < LEAST_LENGTH ? new double[length] : (double[]) allocate('D', length);
    }

    private static native Object allocate(char descriptor, int length);
}
