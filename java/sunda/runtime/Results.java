package sunda.runtime;

import java.lang.reflect.Array;
import java.util.concurrent.atomic.AtomicInteger;

/** Allocates the primitive arrays that kernels fill. The JVM clears each on one thread, which can take longer than the kernel. */
public final class Results {
    private static final long LARGE_BYTES = 4 << 20;
    private static final AtomicInteger UNDER_WAY = new AtomicInteger();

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

    /**
     * For a thread that works ahead of a call, and leaves it the other processors. It takes its page faults before the allocation,
     * during which no collection can start.
     */
    static Object allocateAhead(Class<?> element, int length, long bytes) {
        int before = UNDER_WAY.getAndIncrement();
        try {
            expectAfter(bytes, before);
            return allocateAndNote(element, length, bytes);
        } finally {
            UNDER_WAY.decrementAndGet();
        }
    }

    private static Object allocateAndNote(Class<?> element, int length, long bytes) {
        Object array = Array.newInstance(element, length);
        allocated(array, bytes);
        return array;
    }

    private static native void expect(long bytes);

    private static native void expectAfter(long bytes, int others);

    private static native void allocated(Object array, long bytes);
}
