package sunda.runtime;

import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReference;
import jdk.internal.misc.InnocuousThread;

/** The adaptive policy within one {@link Call}. Its targets are small numbers. */
final class CallScheduler {
    /** An advice is the target to prepare or zero, the target and the items of a trial or zeros, and then the shares. */
    private static final int FIRST_SHARE = 3;

    final long handle;
    private final Call call;
    private final Pipeline pipeline;
    private final AtomicReference<Trial> trial = new AtomicReference<>();
    private long itemsDone;

    /** A device is to be tried on about so many items, by one of the JVM's threads while the others go on. */
    record Trial(TargetRunner runner, long items) {
    }

    private CallScheduler(Call call, Pipeline pipeline, long handle) {
        this.call = call;
        this.pipeline = pipeline;
        this.handle = handle;
    }

    /** Null if the pipeline is to be offloaded without measuring. */
    static CallScheduler of(Call call, Pipeline pipeline, Job job) {
        long handle = open(pipeline.handle(), job.leaves.size(), !job.shortCircuits() && job.leaves.count() > 1, job.nanosToFetch);
        return handle == 0 ? null : new CallScheduler(call, pipeline, handle);
    }

    /** The target and the items of each share of the next items, which are {@code offered} at most. */
    long[] shares(Job job, long offered) {
        long[] advice = advise(handle, itemsDone, offered);
        trial.set(null);
        follow(advice, job);
        return Arrays.copyOfRange(advice, FIRST_SHARE, advice.length);
    }

    /** Whether the JVM, which has finished so many items of its share, should leave the others. */
    boolean stopsJvm(Job job, long finished) {
        long[] advice = supervise(handle, itemsDone + finished);
        follow(advice, job);
        return advice.length == FIRST_SHARE;
    }

    /** Null unless one is due, which this thread must then make, and end with {@link #ranShare}. */
    Trial takeTrial() {
        return trial.get() == null ? null : trial.getAndSet(null);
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

    private void follow(long[] advice, Job job) {
        if (advice[0] != 0) {
            prepareInBackground(pipeline, job.sample(), (int) advice[0]);
        }
        if (advice[1] != 0) {
            trial.set(new Trial(call.runnerOf(advice[1]), advice[2]));
        }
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

    private static native long[] advise(long scheduler, long itemsDone, long offered);

    /** With no shares, the JVM is to stop. */
    private static native long[] supervise(long scheduler, long itemsDone);

    private static native void ranShare(long scheduler, int target, long items, long nanos);

    /** {@code itemsDone} is below zero after an exception. */
    private static native void close(long scheduler, long itemsDone);

    private static native void prepare(long pipeline, Work work, int target);
}
