package sunda.runtime;

import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import jdk.internal.misc.InnocuousThread;

/** The adaptive policy within one {@link Call}. Its targets are small numbers, and a set of them has a bit for each. */
final class CallScheduler {
    /** A preparation that takes longer is mostly waiting. */
    private static final long LONGEST_YIELD_NANOS = 2_000_000_000;
    private static final AtomicInteger PREPARING = new AtomicInteger();
    private static volatile long lastPreparation;

    final long handle;
    private final Pipeline pipeline;
    private long itemsDone;

    private CallScheduler(Pipeline pipeline, long handle) {
        this.pipeline = pipeline;
        this.handle = handle;
    }

    /** Null if the pipeline is to be offloaded without measuring. */
    static CallScheduler of(Pipeline pipeline, long items) {
        long handle = open(pipeline.handle(), items);
        return handle == 0 ? null : new CallScheduler(pipeline, handle);
    }

    /** The target and the items of each share of the next items, which are {@code offered} at most. */
    long[] shares(Job job, long offered, boolean mayShare) {
        long[] advice = advise(handle, itemsDone, offered, mayShare);
        if (advice[0] != 0) {
            prepareInBackground(pipeline, job.sample(), (int) advice[0]);
        }
        return Arrays.copyOfRange(advice, 1, advice.length);
    }

    /** Whether the JVM, which has finished so many items of its share, should leave the others. */
    boolean stopsJvm(Job job, long finished) {
        int targets = supervise(handle, itemsDone + finished);
        if (targets > 0) {
            prepareInBackground(pipeline, job.sample(), targets);
        }
        return targets < 0;
    }

    /** Whether a background thread could use a core that the JVM's threads have. */
    static boolean needsACore() {
        return PREPARING.get() > 0 && System.nanoTime() - lastPreparation < LONGEST_YIELD_NANOS
                && Pools.threads() >= Runtime.getRuntime().availableProcessors();
    }

    void ranShare(long target, long items, long nanos) {
        ranShare(handle, (int) target, items, nanos);
    }

    void advanced(long items) {
        itemsDone += items;
    }

    void close(boolean failed) {
        close(handle, failed ? -1 : itemsDone);
    }

    private static void prepareInBackground(Pipeline pipeline, Work work, int targets) {
        for (int left = targets; left != 0; left &= left - 1) {
            int target = Integer.numberOfTrailingZeros(left);
            Runnable preparation = new Runnable() {
                @Override
                public void run() {
                    lastPreparation = System.nanoTime();
                    PREPARING.incrementAndGet();
                    try {
                        prepareInBackground(pipeline, work, prepare(pipeline.handle(), work, target));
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

    /** The targets to prepare, and then the shares. */
    private static native long[] advise(long scheduler, long itemsDone, long offered, boolean mayShare);

    /** The targets to prepare, or below zero to stop. */
    private static native int supervise(long scheduler, long itemsDone);

    private static native void ranShare(long scheduler, int target, long items, long nanos);

    /** {@code itemsDone} is below zero after an exception. */
    private static native void close(long scheduler, long itemsDone);

    /** Returns the targets to prepare next. */
    private static native int prepare(long pipeline, Work work, int target);
}
