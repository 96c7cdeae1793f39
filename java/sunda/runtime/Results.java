package sunda.runtime;

import java.lang.reflect.Array;

/** Allocates the primitive arrays that kernels fill. The JVM clears each on one thread, which can take longer than the kernel. */
public final class Results {
    private static final long LARGE_BYTES = 4 << 20;

    private Results() {
    }

    /** @param element {@code int}, {@code long} or {@code double} */
    public static Object allocate(Class<?> element, int length) {
        long bytes = (long) length * (element == int.class ? Integer.BYTES : Long.BYTES);
        return bytes < LARGE_BYTES ? Array.newInstance(element, length) : SpareResults.of(element, length, bytes).take();
    }

    /** For a caller that waits: all processors supply the pages first. */
    static Object allocateNow(Class<?> element, int length, long bytes) {
        expect(bytes);
        return allocateAndNote(element, length, bytes);
    }

    /** For one of up to {@code atOnce} threads that work ahead of a call, and leave it the other processors. */
    static Object allocateAhead(Class<?> element, int length, long bytes, int atOnce) {
        expectSeveral(bytes, atOnce);
        return allocateAndNote(element, length, bytes);
    }

    private static Object allocateAndNote(Class<?> element, int length, long bytes) {
        Object array = Array.newInstance(element, length);
        allocated(array, bytes);
        return array;
    }

    private static native void expect(long bytes);

    private static native void expectSeveral(long bytes, int count);

    private static native void allocated(Object array, long bytes);
}
