package sunda.runtime;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import jdk.internal.misc.InnocuousThread;

/**
 * One taker's share of a {@link Call}. It hands slices to a device or to the JVM's threads, as the policy advises,
 * and folds what they give in encounter order. The agent runs one slice at a time and returns, so the program's code never
 * runs above a native frame or inside the GC gate.
 */
final class Cursor {
    // The values of sunda::Advice::Taker, and a flag beside them.
    private static final int DEVICE = 0;
    private static final int JVM_TO_THE_END = 2;
    private static final int PREPARE = 4;

    /** A call that may stop early begins with this many items, and takes more each time. */
    private static final long FIRST_STRIDE = 1 << 10;
    private static final long LONGEST_STRIDE = 1 << 28;
    /** How often items may be skipped by a device and go back to it. */
    private static final int MOST_RETRIES = 8;

    private final long pipeline;
    private final long handle;
    private final AtomicLong itemsOnJvm = new AtomicLong();
    /** The items of earlier jobs. */
    private long itemsBefore;
    private long resumeNanos;
    private long jvmNanos;
    private boolean failed;

    private Job job;
    private long[] total;

    Cursor(long pipeline, long items, long taker, boolean isFirst) {
        this.pipeline = pipeline;
        handle = open(pipeline, items, Crew.parallelism(), taker, isFirst);
    }

    /** Runs the items [from, to) of the call's next job, and returns the fold of their values, or null if there were none. */
    long[] run(Job next, long from, long to) {
        job = next;
        total = null;
        failed = true;
        long stride = job.stopsAtFirstValue() ? FIRST_STRIDE : Long.MAX_VALUE;
        long at = from;
        while (at < to && !isDecided()) {
            int advice = advise(job, at - from);
            if (advice == DEVICE) {
                at = offer(at, at + Math.min(stride, to - at), 0);
                stride = stride < LONGEST_STRIDE ? stride * 8 : stride;
            } else {
                at = runOnJvm(at, to, advice != JVM_TO_THE_END);
            }
        }
        itemsBefore += at - from;
        failed = false;
        return total;
    }

    long leavesToJvm(Work sample, long some, long all) {
        int advice = advise(sample, 0);
        failed = advice != DEVICE;
        return advice == DEVICE ? 0 : advice == JVM_TO_THE_END ? all : some;
    }

    void ranOnJvm(long items, long nanos) {
        failed = false;
        itemsBefore += items;
        jvmNanos += nanos;
        countOnJvm(items);
    }

    void close() {
        close(handle, failed ? -1 : itemsBefore, itemsOnJvm.get(), jvmNanos, resumeNanos);
    }

    void countOnJvm(long items) {
        itemsOnJvm.addAndGet(items);
    }

    void threw(String element, Throwable failure) {
        threw(pipeline, element, failure.getClass().getName());
    }

    private boolean isDecided() {
        return total != null && job.stopsAtFirstValue();
    }

    private int advise(Work work, long itemsDone) {
        int advice = advise(handle, itemsBefore + itemsDone);
        if ((advice & PREPARE) != 0) {
            prepareInBackground(pipeline, work);
        }
        return advice & ~PREPARE;
    }

    private static void prepareInBackground(long pipeline, Work work) {
        Thread thread = InnocuousThread.newSystemThread("Sunda compiler", new Runnable() {
            @Override
            public void run() {
                prepare(pipeline, work);
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    /** Has the device run some of the items from {@code from} on, and returns where it stopped: at once if it declines. */
    private long offer(long from, long to, int retries) {
        Slice slice = step(handle, job, from, to);
        if (slice == null) {
            return from;
        }
        long started = System.nanoTime();
        List<Piece> pieces = slice.finish(this, job, retries < MOST_RETRIES);
        resumeNanos += System.nanoTime() - started;
        fold(pieces, retries);
        return slice.end;
    }

    private void retry(long from, long to, int retries) {
        long at = from;
        while (at < to && !isDecided()) {
            long reached = offer(at, to, retries);
            at = reached > at ? reached : runOnJvm(at, to, false);
        }
    }

    /** Returns where the JVM stopped, which is before {@code to} if a device should take over or the result is known. */
    private long runOnJvm(long from, long to, boolean mayHandOver) {
        Crew crew = new Crew() {
            @Override
            protected long[] run(long first, long end) {
                long[] value = job.runOnJvm(first, end);
                if (value != null && job.stopsAtFirstValue()) {
                    stop();
                }
                return value;
            }

            @Override
            void progressed() {
                if (mayHandOver && advise(job, from + finished()) == DEVICE) {
                    stop();
                }
            }
        };
        long started = System.nanoTime();
        List<Piece> pieces = crew.take(from, to);
        jvmNanos += System.nanoTime() - started;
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

    private static native long open(long pipeline, long items, int parallelism, long taker, boolean isFirst);

    private static native int advise(long call, long itemsDone);

    /** Null if the device leaves these items to the JVM. */
    private static native Slice step(long call, Work work, long from, long to);

    /** {@code itemsDone} is below zero after an exception. */
    private static native void close(long call, long itemsDone, long itemsOnJvm, long jvmNanos, long resumeNanos);

    private static native void prepare(long pipeline, Work work);

    private static native void threw(long pipeline, String element, String exception);
}
