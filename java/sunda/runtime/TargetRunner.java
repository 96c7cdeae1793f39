package sunda.runtime;

import java.util.concurrent.atomic.AtomicLong;

/**
 * One target's part in a {@link Call}: it gives the open items of some leaves to a device or to the JVM's threads. The agent runs one
 * slice at a time and returns, so the program's code never runs above a native frame or under the GC lock.
 */
final class TargetRunner {
    /** How often items may be skipped by a device and go back to it. */
    private static final int MOST_RETRIES = 8;
    private static final long NANOS_UNTIL_COMPILED = 100_000_000;

    /** As a {@link CallScheduler} or a {@link Placement} names it. */
    final long target;
    private final Pipeline pipeline;
    private final Job job;
    private final Leaves leaves;
    private final long handle;
    private final AtomicLong itemsOnJvm = new AtomicLong();
    private long resumeNanos;
    private long jvmNanos;

    /** {@code scheduler} is zero if the program or the switches have placed the call. */
    TargetRunner(Pipeline pipeline, Job job, long scheduler, long target, boolean isFirst) {
        this.pipeline = pipeline;
        this.job = job;
        leaves = job.leaves;
        this.target = target;
        handle = open(pipeline.handle(), Pools.threads(), scheduler, target, isFirst);
    }

    /** Runs what is needed of the leaves [from, to). The JVM takes what the device does not. Returns the number of items. */
    long runAll(int from, int to) {
        long items = 0;
        while (Call.goesOn(leaves, from, to)) {
            long taken = advance(from, to, Long.MAX_VALUE, null);
            items += taken > 0 ? taken : runOnJvm(from, to, Long.MAX_VALUE, null);
        }
        return items;
    }

    /**
     * Runs some open items of the leaves [from, to), and returns how many: at most {@code mostItems}, or none if the device
     * declines, or on the JVM about so many, unless {@code scheduler} stops it.
     */
    long advance(int from, int to, long mostItems, CallScheduler scheduler) {
        if (target == Placement.JVM) {
            return runOnJvm(from, to, mostItems, scheduler);
        }
        try (PendingSlices pending = new PendingSlices(job, this, pipeline.delivering)) {
            try {
                return fill(pending, from, to, mostItems);
            } finally {
                long started = System.nanoTime();
                pending.finish();
                resumeNanos += System.nanoTime() - started;
            }
        }
    }

    void close() {
        close(handle, itemsOnJvm.get(), jvmNanos, resumeNanos);
    }

    void countOnJvm(long items) {
        itemsOnJvm.addAndGet(items);
    }

    void threw(String element, Throwable failure) {
        threw(pipeline.handle(), element, failure.getClass().getName());
    }

    /** Each further buffer is for another leaf, so that several threads can deliver their values. */
    private long fill(PendingSlices pending, int from, int to, long mostItems) {
        Leaf preferred = leaves.firstOpen(Math.max(from, job.firstLeaf()), to);
        Leaf leaf = preferred != null ? preferred : leaves.firstOpen(from, to);
        long taken = 0;
        while (leaf != null && taken < mostItems && pending.hasRoomForWork()) {
            long reached = leaf.next;
            long wanted = leaves.endOfOpenItems(leaf, to, mostItems - taken);
            Work work = pending.newWork(reached, wanted);
            for (long at = reached, end = Math.min(wanted, work.end); at < end; at = leaves.firstOpenItem(reached, end)) {
                reached = offer(pending, work, at, end, 0);
                taken += leaves.openItemsBetween(at, reached);
                if (reached == at || !pending.takesMoreOf(work)) {
                    return taken;
                }
            }
            leaf = leaves.firstOpen(leaves.containing(reached - 1).number + 1, to);
        }
        return taken;
    }

    /** Has the device run a slice from the item {@code from} on, and returns where it stopped: at once if it declines. */
    private long offer(PendingSlices pending, Work work, long from, long to, int retries) {
        long offset = work.offset;
        Slice slice = step(handle, work, from - offset, to - offset, leaves.startsBetween(from, to, offset),
                leaves.gapsBetween(from, to, offset), job.shortCircuits(), work.mostObjectBytes(), work.selectsInEachLeaf(false));
        if (slice == null) {
            return from;
        }
        long started = System.nanoTime();
        long[] itemsForJvm = pending.open(work, slice, from);
        resumeNanos += System.nanoTime() - started;
        long end = offset + slice.end;
        if (work.output == Work.Output.SELECTION && slice.selectsNothing(work, itemsForJvm)) {
            pending.addSkipped(from, end);
            return end;
        }
        long at = from;
        for (int k = 0; k < slice.skipped.length; k += 2) {
            long first = offset + slice.skipped[k];
            pending.addBegun(work, slice, itemsForJvm, at, first);
            at = offset + slice.skipped[k + 1];
            boolean retry = at - first >= slice.worthRetrying && retries < MOST_RETRIES;
            pending.addSkipped(retry ? offerAll(pending, work, first, at, retries + 1) : first, at);
        }
        pending.addBegun(work, slice, itemsForJvm, at, end);
        return end;
    }

    private long offerAll(PendingSlices pending, Work work, long from, long to, int retries) {
        long at = from;
        for (long before = -1; at > before && at < to && !leaves.hasFailed(); at = offer(pending, work, at, to, retries)) {
            before = at;
        }
        return at;
    }

    private long runOnJvm(int from, int to, long mostItems, CallScheduler scheduler) {
        long started = System.nanoTime();
        JvmRun run = new JvmRun(job, from, to, mostItems, scheduler, pipeline.nanosOnJvm < NANOS_UNTIL_COMPILED);
        run.runInParallel();
        long nanos = System.nanoTime() - started;
        jvmNanos += nanos;
        pipeline.nanosOnJvm += nanos;
        countOnJvm(run.finished() - run.tried());
        return run.finished();
    }

    private static native long open(long pipeline, int parallelism, long scheduler, long target, boolean isFirst);

    /** Null if the device leaves these items to others. */
    private static native Slice step(long call, Work work, long from, long to, long[] leafStarts, long[] gaps, boolean mayEndEarly,
            long mostObjectBytes, boolean foldsByLeaf);

    private static native void close(long call, long itemsOnJvm, long jvmNanos, long resumeNanos);

    private static native void threw(long pipeline, String element, String exception);
}
