package sunda.runtime;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One taker's part in a {@link Call}. It hands slices to a device or to the JVM's threads, and folds what they give in encounter
 * order. The agent runs one slice at a time and returns, so the program's code never runs above a native frame or inside the GC gate.
 */
final class Cursor {
    /** A call that may stop early begins with this many items, and takes more each time. */
    private static final long FIRST_STRIDE = 1 << 10;
    private static final long LONGEST_STRIDE = 1 << 28;
    /** How often items may be skipped by a device and go back to it. */
    private static final int MOST_RETRIES = 8;
    private static final long NANOS_UNTIL_COMPILED = 100_000_000;

    /** As a {@link Course} or a {@link Placement} names it. */
    final long taker;
    private final Pipeline pipeline;
    private final long handle;
    private final AtomicLong itemsOnJvm = new AtomicLong();
    private long stride = FIRST_STRIDE;
    private long resumeNanos;
    private long jvmNanos;
    private boolean hasGivenUp;

    private Job job;
    private long[] total;

    /** {@code course} is zero if the program or the switches have placed the call. */
    Cursor(Pipeline pipeline, long course, long taker, boolean isFirst) {
        this.pipeline = pipeline;
        this.taker = taker;
        handle = open(pipeline.handle(), Crew.parallelism(), course, taker, isFirst);
    }

    /** Runs the items [from, to), unless a value decides the result. The JVM takes those that the device does not. */
    void runAll(Job next, long from, long to) {
        long at = from;
        while (at < to && !isDecided()) {
            long reached = advance(next, at, to, null);
            hasGivenUp = reached == at;
            at = hasGivenUp ? runOnJvm(at, to, null) : reached;
        }
    }

    boolean hasGivenUp() {
        return hasGivenUp;
    }

    /**
     * Runs a prefix of [from, to), and returns its end: one slice, or none if the device declines, or on the JVM all until
     * {@code supervisor} stops it.
     */
    long advance(Job next, long from, long to, Course supervisor) {
        job = next;
        if (taker == Placement.JVM) {
            return runOnJvm(from, to, supervisor);
        }
        long end = job.stopsAtFirstValue() ? from + Math.min(stride, to - from) : to;
        stride = stride < LONGEST_STRIDE ? stride * 8 : stride;
        return offer(from, end, 0);
    }

    /** The fold of the values since it was last asked, or null if there were none. */
    long[] takeTotal() {
        long[] taken = total;
        total = null;
        return taken;
    }

    void ranOnJvm(long items, long nanos) {
        jvmNanos += nanos;
        countOnJvm(items);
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

    private boolean isDecided() {
        return total != null && job.stopsAtFirstValue();
    }

    /** Has the device run some of the items from {@code from} on, and returns where it stopped: at once if it declines. */
    private long offer(long from, long to, int retries) {
        Slice slice = step(handle, job, from, to);
        if (slice == null) {
            return from;
        }
        long started = System.nanoTime();
        List<Piece> pieces = slice.finish(this, job, new Resumer(this, job), retries < MOST_RETRIES);
        resumeNanos += System.nanoTime() - started;
        fold(pieces, retries);
        return slice.end;
    }

    private void retry(long from, long to, int retries) {
        long at = from;
        while (at < to && !isDecided()) {
            long reached = offer(at, to, retries);
            at = reached > at ? reached : runOnJvm(at, to, null);
        }
    }

    /** Returns where the JVM stopped, which is before {@code to} if a device should take over or the result is known. */
    private long runOnJvm(long from, long to, Course supervisor) {
        boolean isCold = pipeline.nanosOnJvm < NANOS_UNTIL_COMPILED;
        Crew crew = new Crew() {
            @Override
            boolean startsCold() {
                return isCold;
            }

            @Override
            protected long[] run(long first, long end) {
                long[] value = job.runOnJvm(first, end);
                if (value != null && job.stopsAtFirstValue()) {
                    stop();
                }
                return value;
            }

            @Override
            boolean yields() {
                return supervisor != null && Course.needsACore();
            }

            @Override
            void progressed() {
                if (supervisor != null && supervisor.stopsJvm(job, finished())) {
                    stop();
                }
            }
        };
        long started = System.nanoTime();
        List<Piece> pieces = crew.take(from, to);
        long nanos = System.nanoTime() - started;
        jvmNanos += nanos;
        pipeline.nanosOnJvm += nanos;
        countOnJvm(crew.finished());
        fold(pieces, 0);
        return crew.reached();
    }

    /** Throws the first exception in encounter order, unless an earlier item has decided the result. */
    private void fold(List<Piece> pieces, int retries) {
        pieces.sort(null);
        for (Piece piece : pieces) {
            if (isDecided()) {
                return;
            }
            piece.throwIfFailed();
            if (piece.value == null) {
                retry(piece.from, piece.to, retries + 1);
            } else {
                total = job.join(total, piece.value);
            }
        }
    }

    private static native long open(long pipeline, int parallelism, long course, long taker, boolean isFirst);

    /** Null if the device leaves these items to others. */
    private static native Slice step(long call, Work work, long from, long to);

    private static native void close(long call, long itemsOnJvm, long jvmNanos, long resumeNanos);

    private static native void threw(long pipeline, String element, String exception);
}
