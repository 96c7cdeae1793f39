package sunda.runtime;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** The JVM's threads running leaves as the stock stream does, but in batches, so that they can stop and leave the rest to a device. */
final class JvmRun extends ParallelFor.OverLeaves {
    private static final long SHORTEST_BATCH_NANOS = 500_000;
    /** Batches may take this fraction of the time so far, which keeps a long call's batches few. */
    private static final int BATCHES_IN_ELAPSED = 64;
    /**
     * The JIT unrolls and vectorises the JDK's loop over the items by the lengths that it has seen while profiling, for good. Threads
     * that update one profile take microseconds for the lightest item, and their counts get lost. So while code is cold, batches of
     * such items are not cut short by the clock.
     */
    private static final long COLD_NANOS = 400_000_000;
    private static final long SLOWEST_LIGHT_ITEM_NANOS = 20_000;
    private static final long COLD_BATCH = 16_384;
    /** However heavy its items are, the first batch of cold code is this small a part of a leaf. */
    private static final int FIRST_COLD_BATCHES = 64;
    private static final int MOST_GROWTH = 8;
    private static final int TURNS_OF_LEAF = 16;
    private static final long YIELD_NANOS = 200_000;
    /** One for all calls, of which nested streams have as many under way as there are threads. */
    private static final AtomicBoolean IS_YIELDING = new AtomicBoolean();

    private final Job job;
    private final long mostItems;
    private final CallScheduler scheduler;
    /** Otherwise threads take them in the stock order. */
    private final boolean choosesLeaves;
    private final boolean isCold;
    private final Thread caller = Thread.currentThread();
    private final long started = System.nanoTime();
    private final AtomicLong finished = new AtomicLong();
    private final AtomicLong lastAsked = new AtomicLong(started);
    private final AtomicLong tried = new AtomicLong();
    private final WaitingLeaves waiting;
    private volatile boolean stopped;
    /** What each leaf's batches have grown to; zero at first. */
    private final long[] batches;
    /** The same of the latest. Only a hint, so races do no harm. */
    private long usualBatch;

    /**
     * For the leaves [from, to), until about {@code mostItems} have been run.
     *
     * @param scheduler unless null, is asked now and then whether to stop
     * @param isCold whether the JIT has yet to compile the items' code
     */
    JvmRun(Job job, int from, int to, long mostItems, CallScheduler scheduler, boolean isCold) {
        super(job.leaves, from, to);
        this.job = job;
        this.mostItems = mostItems;
        this.scheduler = scheduler;
        choosesLeaves = scheduler != null && !job.shortCircuits();
        this.isCold = isCold;
        batches = new long[to];
        waiting = new WaitingLeaves(leaves, from, to, Pools.threads());
        usualBatch = isCold ? Math.min(COLD_BATCH, leaves.size() / leaves.count() / FIRST_COLD_BATCHES) : 1;
    }

    long finished() {
        return finished.get();
    }

    /** Those of them that a device had, in trials. */
    long tried() {
        return tried.get();
    }

    @Override
    void run(int number) {
        Leaf leaf = choosesLeaves ? waiting.takeHeavierEnd() : waiting.take(number);
        try {
            while (leaf != null && goesOn(leaf)) {
                CallScheduler.Trial trial = scheduler == null ? null : scheduler.takeTrial();
                if (trial != null) {
                    waiting.putBack(leaf.number, leaf.number + 1);
                    make(trial);
                    leaf = waiting.takeHeavierEnd();
                } else if (mayYield(0) && IS_YIELDING.compareAndSet(false, true)) {
                    leaf = yieldCore(leaf);
                } else if (runBatch(leaf) && choosesLeaves && leaf.isOpen() && waiting.count() > 0) {
                    leaf = waiting.exchange(leaf);
                }
            }
        } catch (Throwable thrown) {
            leaves.fail(leaf.number, thrown);
        }
    }

    private boolean goesOn(Leaf leaf) {
        return leaf.isOpen() && !stopped && leaves.needs(leaf) && !leaves.hasFailed();
    }

    private void make(CallScheduler.Trial trial) {
        long before = System.nanoTime();
        WaitingLeaves.Stretch own = waiting.takeStretch(trial.items());
        long items = 0;
        // Whole leaves leave no gaps, but a first trial may have only a part of one.
        long most = own.to() - own.from() > 1 ? Long.MAX_VALUE : trial.items();
        for (long taken = 1; taken > 0 && items < most && Call.goesOn(leaves, own.from(), own.to()); items += taken) {
            taken = trial.runner().advance(own.from(), own.to(), most - items, null);
        }
        scheduler.ranShare(trial.runner().target, items, System.nanoTime() - before);
        tried.addAndGet(items);
        waiting.putBack(own.from(), own.to());
        // The threads that found no leaf meanwhile come back only for another run.
        if (scheduler.stopsJvm(job, finished.addAndGet(items)) || waiting.hasRunOut()) {
            stopped = true;
        }
    }

    /** Returns whether the leaf has ended a turn. */
    private boolean runBatch(Leaf leaf) {
        long wanted = Math.min(batches[leaf.number] > 0 ? batches[leaf.number] : usualBatch, mostItems);
        long first = leaf.next;
        long items = Math.max(1, Math.min(wanted, leaf.end - first));
        long before = System.nanoTime();
        job.run(leaf, first, first + items);
        long now = System.nanoTime();
        leaves.advance(leaf, first + items, job);
        waiting.measured(leaf, (float) (now - before) / items);
        if (items >= wanted) {
            batches[leaf.number] = Math.max(1, nextBatch(items, now - before, now - started, isCold));
            usualBatch = batches[leaf.number];
        }
        progressed(finished.addAndGet(items), now);
        long turn = (leaf.end - leaf.start) / TURNS_OF_LEAF + 1;
        return first / turn != (first + items) / turn;
    }

    /** After a batch of so many items has taken so long. */
    static long nextBatch(long items, long nanos, long elapsed, boolean startedCold) {
        double wantedNanos = Math.max(SHORTEST_BATCH_NANOS, elapsed / BATCHES_IN_ELAPSED);
        double least = startedCold && elapsed < COLD_NANOS && nanos / items < SLOWEST_LIGHT_ITEM_NANOS ? COLD_BATCH : 1;
        return (long) Math.min((double) MOST_GROWTH * items, Math.max(least, items * wantedNanos / Math.max(1, nanos)));
    }

    private void progressed(long items, long now) {
        long last = lastAsked.get();
        boolean asks = scheduler != null && now - last > SHORTEST_BATCH_NANOS && lastAsked.compareAndSet(last, now);
        if (items >= mostItems || asks && scheduler.stopsJvm(job, items)) {
            stopped = true;
        }
    }

    /** One of the pool's threads leaves its core to a compiler, for as long as the others have leaves to begin. */
    private boolean mayYield(int ownLeaves) {
        return scheduler != null && Thread.currentThread() != caller && waiting.count() > ownLeaves && CallScheduler.needsACore();
    }

    /** Returns the leaf to go on with, if any. */
    private Leaf yieldCore(Leaf own) {
        try {
            if (choosesLeaves) {
                waiting.putBack(own.number, own.number + 1);
            }
            while (!stopped && !leaves.hasFailed() && mayYield(choosesLeaves ? 1 : 0)) LockSupport.parkNanos(YIELD_NANOS);
            return choosesLeaves ? waiting.takeHeavierEnd() : own;
        } finally {
            IS_YIELDING.set(false);
        }
    }
}
