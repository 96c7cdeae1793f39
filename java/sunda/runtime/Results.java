package sunda.runtime;

import java.lang.reflect.Array;

/** Allocates the primitive arrays that kernels fill. The agent has the pages of a large one supplied beforehand. */
public final class Results {
    private static final long LARGE_BYTES = 4 << 20;

    private Results() {
    }

    /** @param element {@code int}, {@code long} or {@code double} */
    public static Object allocate(Class<?> element, int length) {
        long bytes = (long) length * (element == int.class ? Integer.BYTES : Long.BYTES);
        if (bytes < LARGE_BYTES) {
            return Array.newInstance(element, length);
        }
        expect(bytes);
        Object array = Array.newInstance(element, length);
        allocated(array, bytes);
        return array;
    }

    private static native void expect(long bytes);

    private static native void allocated(Object array, long bytes);
}
