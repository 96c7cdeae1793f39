package sunda.runtime;

import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import jdk.internal.misc.InnocuousThread;

/** The adaptive policy within one {@link Call}. Its takers are small numbers, and a set of them has a bit for each. */
final class Course {
    /** A preparation that takes longer is mostly waiting. */
    private static final long LONGEST_YIELD_NANOS = 2_000_000_000;
    private static final AtomicInteger PREPARING = new AtomicInteger();
    private static volatile long lastPreparation;

    final long handle;
    private final Pipeline pipeline;
    private long itemsDone;

    private Course(Pipeline pipeline, long handle) {
        this.pipeline = pipeline;
        this.handle = handle;
    }

    /** Null if the pipeline is to be offloaded without measuring. */
    static Course of(Pipeline pipeline, long items) {
        long handle = open(pipeline.handle(), items);
        return handle == 0 ? null : new Course(pipeline, handle);
    }

    /** The taker and the items of each share of the next items, which are {@code offered} at most. */
    long[] shares(Job job, long offered, boolean mayShare) {
        long[] advice = advise(handle, itemsDone, offered, mayShare);
        if (advice[0] != 0) {
            prepareInBackground(pipeline, job.sample(), (int) advice[0]);
        }
        return Arrays.copyOfRange(advice, 1, advice.length);
    }

    /** Whether the JVM, which has finished so many items of its share, should leave the others. */
    boolean stopsJvm(Job job, long finished) {
        int takers = supervise(handle, itemsDone + finished);
        if (takers > 0) {
            prepareInBackground(pipeline, job.sample(), takers);
        }
        return takers < 0;
    }

    /** Whether a background thread could use a core that the JVM's threads have. */
    static boolean needsACore() {
        return PREPARING.get() > 0 && System.nanoTime() - lastPreparation < LONGEST_YIELD_NANOS
                && Pools.threads() >= Runtime.getRuntime().availableProcessors();
    }

    void ranShare(long taker, long items, long nanos) {
        ranShare(handle, (int) taker, items, nanos);
    }

    void advanced(long items) {
        itemsDone += items;
    }

    void close(boolean failed) {
        close(handle, failed ? -1 : itemsDone);
    }

    private static void prepareInBackground(Pipeline pipeline, Work work, int takers) {
        for (int left = takers; left != 0; left &= left - 1) {
            int taker = Integer.numberOfTrailingZeros(left);
            Runnable preparation = new Runnable() {
                @Override
                public void run() {
                    lastPreparation = System.nanoTime();
                    PREPARING.incrementAndGet();
                    try {
                        prepareInBackground(pipeline, work, prepare(pipeline.handle(), work, taker));
                    } finally {
                        PREPARING.decrementAndGet();
                        Reference.reachabilityFence(pipeline);
                    }
                }
            };
            try {
                Thread thread = InnocuousThread.newSystemThread("Sunda compiler", preparation);
                thread.setDaemon(true);
                thread.start();
            } catch (OutOfMemoryError noThread) {
                // The policy waits for this preparation to end, and the program has not asked for a thread.
                preparation.run();
            }
        }
    }

    private static native long open(long pipeline, long items);

    /** The takers to prepare, and then the shares. */
    private static native long[] advise(long course, long itemsDone, long offered, boolean mayShare);

    /** The takers to prepare, or below zero to stop. */
    private static native int supervise(long course, long itemsDone);

    private static native void ranShare(long course, int taker, long items, long nanos);

    /** {@code itemsDone} is below zero after an exception. */
    private static native void close(long course, long itemsDone);

    /** Returns the takers to prepare next. */
    private static native int prepare(long pipeline, Work work, int taker);
}
