package sunda.runtime;

/**
 * The first batches of a loop that all of a pool's threads are about to run. Until HotSpot has optimised it, threads contend for its
 * profile's counters and lose most counts. Many are then slower than one, and the loop stays cold for longer.
 */
final class WarmUp {
    static final int BATCH = 128;

    /** HotSpot optimises a method with a loop once it has profiled about 600 calls of it. */
    private static final int BATCHES = 1200;
    /** Heavy work gains more by the other threads than it loses to them. */
    private static final long MOST_NANOS = 15_000_000;

    // Concurrent calls race for these. At worst a loop is warmed up for somewhat longer.
    private int batchesLeft = BATCHES;
    private long nanosLeft = MOST_NANOS;

    interface Loop {
        /** Runs the next {@link #BATCH} rounds. False if there are no more. */
        boolean runBatch();
    }

    boolean isOver() {
        return batchesLeft <= 0 || nanosLeft <= 0;
    }

    /** Runs batches on this thread, until the loop ends or is warm. */
    void run(Loop loop) {
        long before = System.nanoTime();
        for (boolean hasMore = true; hasMore && !isOver(); batchesLeft--) {
            hasMore = loop.runBatch();
            long now = System.nanoTime();
            nanosLeft -= now - before;
            before = now;
        }
    }
}
