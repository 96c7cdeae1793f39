package sunda.runtime;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.RecursiveAction;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * The threads of the caller's pool, taking chunks of a range from one cursor. Unlike the stock tree of tasks, what they have
 * done is always a prefix of the range, so they can stop and leave the rest to a device.
 */
public abstract class Crew {
    private static final long SHORTEST_CHUNK_NANOS = 500_000;
    /** Chunks may take this fraction of the time so far, which keeps a long call's chunks few. */
    private static final int CHUNKS_IN_ELAPSED = 64;
    /**
     * The JIT unrolls and vectorises the JDK's loop over the items by the lengths that it has seen while profiling, for good. Threads
     * that update one profile take microseconds for the lightest item, and their counts get lost. So while code is cold, chunks of
     * such items are not cut short by the clock.
     */
    private static final long COLD_NANOS = 400_000_000;
    private static final long SLOWEST_LIGHT_ITEM_NANOS = 20_000;
    private static final long COLD_CHUNK = 16_384;
    /** However heavy its items are, the first chunk of cold code is this small a part of a taker's. */
    private static final int FIRST_COLD_CHUNKS = 64;
    /** Chunks shrink towards the end of the range, so that threads finish together, but to no less than this fraction. */
    private static final int MOST_SHRINKING = 16;
    private static final int MOST_GROWTH = 8;
    private static final long YIELD_NANOS = 200_000;

    private final AtomicLong cursor = new AtomicLong();
    private final AtomicLong finished = new AtomicLong();
    private final List<Piece> pieces = new ArrayList<>();
    private volatile boolean stopped;
    private long end;
    private long started;
    private int takers;

    /** The threads that a stock parallel stream would use here. */
    static int parallelism() {
        ForkJoinPool pool = ForkJoinTask.getPool();
        return pool != null ? pool.getParallelism() : ForkJoinPool.getCommonPoolParallelism() + 1;
    }

    /** Runs one chunk, and returns its value or null. An exception stops the crew. */
    protected abstract long[] run(long from, long to);

    /** Called on the starting thread after each of its chunks. */
    void progressed() {
    }

    /** Whether the JIT has yet to compile the items' code. */
    boolean startsCold() {
        return false;
    }

    /** While this holds, one of the threads leaves its core to others. */
    boolean yields() {
        return false;
    }

    /** No new chunk is begun. */
    final void stop() {
        stopped = true;
    }

    /** The items of the chunks that have returned. */
    final long finished() {
        return finished.get();
    }

    /** The end of the last chunk that was taken. */
    final long reached() {
        return cursor.get();
    }

    /** Runs [0, count), in which no chunk gives a value. */
    public final void runAll(long count) {
        for (Piece piece : take(0, count)) {
            piece.throwIfFailed();
        }
    }

    /** Runs [from, to) or, if stopped, a prefix of it. Returns the chunks' values and exceptions, in no order. Works once. */
    final List<Piece> take(long from, long to) {
        cursor.set(from);
        end = to;
        started = System.nanoTime();
        // As many as the stock stream has leaves: items that block may make the pool add threads.
        takers = (int) Math.min(to - from, 4L * parallelism());
        if (takers > 0) {
            new Taker(0).compute();
        }
        return pieces;
    }

    private boolean hasWork() {
        return !stopped && cursor.get() < end;
    }

    private void takeChunks(int number) {
        long wanted = startsCold() ? Math.min(COLD_CHUNK, (end - cursor.get()) / takers / FIRST_COLD_CHUNKS) : 1;
        long now = System.nanoTime();
        while (!stopped) {
            long from = cursor.get();
            if (from >= end) {
                return;
            }
            if (number == 1 && yields()) {
                LockSupport.parkNanos(YIELD_NANOS);
                now = System.nanoTime();
                continue;
            }
            long fair = Math.max((end - from) / takers, Math.min(wanted / MOST_SHRINKING, end - from));
            long to = from + Math.max(1, Math.min(wanted, fair));
            if (cursor.compareAndSet(from, to)) {
                runChunk(from, to);
                long before = now;
                now = System.nanoTime();
                wanted = nextChunk(to - from, now - before, now - started, startsCold());
                if (number == 0) {
                    progressed();
                }
            }
        }
    }

    /** After a chunk of so many items has taken so long. */
    static long nextChunk(long items, long nanos, long elapsed, boolean startedCold) {
        double wantedNanos = Math.max(SHORTEST_CHUNK_NANOS, elapsed / CHUNKS_IN_ELAPSED);
        double least = startedCold && elapsed < COLD_NANOS && nanos / items < SLOWEST_LIGHT_ITEM_NANOS ? COLD_CHUNK : 1;
        return (long) Math.min((double) MOST_GROWTH * items, Math.max(least, items * wantedNanos / Math.max(1, nanos)));
    }

    private void runChunk(long from, long to) {
        Piece piece;
        try {
            long[] value = run(from, to);
            finished.addAndGet(to - from);
            piece = value == null ? null : Piece.of(from, value);
        } catch (Throwable failure) {
            stop();
            piece = Piece.failed(from, failure);
        }
        if (piece != null) {
            synchronized (pieces) {
                pieces.add(piece);
            }
        }
    }

    @SuppressWarnings("serial")
    private final class Taker extends RecursiveAction {
        private final int number;

        Taker(int number) {
            this.number = number;
        }

        @Override
        protected void compute() {
            Taker left = helper(2 * number + 1);
            Taker right = helper(2 * number + 2);
            takeChunks(number);
            if (right != null) {
                right.join();
            }
            if (left != null) {
                left.join();
            }
        }

        private Taker helper(int helperNumber) {
            if (helperNumber >= takers || !hasWork()) {
                return null;
            }
            Taker helper = new Taker(helperNumber);
            helper.fork();
            return helper;
        }
    }
}
