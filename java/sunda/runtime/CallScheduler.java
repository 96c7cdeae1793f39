package sunda.runtime;

import java.lang.ref.Reference;
import java.util.Arrays;
import jdk.internal.misc.InnocuousThread;

/** The adaptive policy within one {@link Call}. Its targets are small numbers. */
final class CallScheduler {
    final long handle;
    private final Pipeline pipeline;
    private long itemsDone;

    private CallScheduler(Pipeline pipeline, long handle) {
        this.pipeline = pipeline;
        this.handle = handle;
    }

    /** Null if the pipeline is to be offloaded without measuring. */
    static CallScheduler of(Pipeline pipeline, Job job) {
        long handle = open(pipeline.handle(), job.leaves.size(), !job.shortCircuits() && job.leaves.count() > 1, job.nanosToFetch);
        return handle == 0 ? null : new CallScheduler(pipeline, handle);
    }

    /** The target and the items of each share of the next items, which are {@code offered} at most. */
    long[] shares(Job job, long offered) {
        long[] advice = advise(handle, itemsDone, offered);
        if (advice[0] != 0) {
            prepareInBackground(pipeline, job.sample(), (int) advice[0]);
        }
        return Arrays.copyOfRange(advice, 1, advice.length);
    }

    /** Whether the JVM, which has finished so many items of its share, should leave the others. */
    boolean stopsJvm(Job job, long finished) {
        int target = supervise(handle, itemsDone + finished);
        if (target > 0) {
            prepareInBackground(pipeline, job.sample(), target);
        }
        return target < 0;
    }

    /** Whether a background thread could use a core that the JVM's threads have. */
    static boolean needsACore() {
        return isPreparing() && Pools.threads() >= Runtime.getRuntime().availableProcessors();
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

    private static void prepareInBackground(Pipeline pipeline, Work work, int target) {
        Runnable preparation = new Runnable() {
            @Override
            public void run() {
                try {
                    prepare(pipeline.handle(), work, target);
                } finally {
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

    /** Whether the budget pays for a preparation that is under way. */
    private static native boolean isPreparing();

    private static native long open(long pipeline, long items, boolean mayShare, long nanosSoFar);

    /** The target to prepare or zero, and then the shares. */
    private static native long[] advise(long scheduler, long itemsDone, long offered);

    /** The target to prepare or zero, or below zero to stop. */
    private static native int supervise(long scheduler, long itemsDone);

    private static native void ranShare(long scheduler, int target, long items, long nanos);

    /** {@code itemsDone} is below zero after an exception. */
    private static native void close(long scheduler, long itemsDone);

    private static native void prepare(long pipeline, Work work, int target);
}
