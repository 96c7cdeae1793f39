package sunda.runtime;

import jdk.internal.misc.Unsafe;

/**
 * What one slice has left for the JVM: stores of references, and items that exited. It owns a native Script, which stays
 * outside the heap so that a program which fits its heap on the stock JVM fits it here too.
 */
final class ResumeBatch implements AutoCloseable {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();

    // The native Script::Resumed.
    private static final long RESUMED_BYTES = 16;
    private static final long START_OFFSET = 8;
    private static final int RESTART = -1;

    private final long handle;
    private final ResumeScript script;
    /** The start and end of each stretch of items that lack only their stores. */
    private final int[] stretches;
    private final long resumed;
    private final int size;

    /** Called by the agent. */
    ResumeBatch(long handle, ResumeScript script, int[] stretches, long resumed, int size) {
        this.handle = handle;
        this.script = script;
        this.stretches = stretches;
        this.resumed = resumed;
        this.size = size;
    }

    /** Completes the items that lack only their stores, in parallel in the current pool. */
    void makeStores() {
        new Crew() {
            @Override
            protected long[] run(long from, long to) {
                for (int k = (int) from; k < to; k++) script.runItems(stretches[2 * k], stretches[2 * k + 1]);
                return null;
            }
        }.runAll(stretches.length / 2);
    }

    /** The number of items that exited. */
    int size() {
        return size;
    }

    /** The position of the kth of them; these ascend. */
    long item(int k) {
        return UNSAFE.getLong(resumed + k * RESUMED_BYTES);
    }

    /** Whether the item has had effects, so that it must be finished even if its value is no longer needed. */
    boolean hasBegun(int k) {
        return start(k) != RESTART;
    }

    /** Runs the rest of the item on this thread, and throws what it throws. Any threads may finish different items. */
    void finish(int k, Work work) {
        if (hasBegun(k)) {
            script.runItem(start(k)).run();
        } else {
            work.item(item(k));
        }
    }

    /** Once, when no thread uses the batch any more. */
    @Override
    public void close() {
        release(handle);
    }

    private int start(int k) {
        return UNSAFE.getInt(resumed + k * RESUMED_BYTES + START_OFFSET);
    }

    private static native void release(long handle);
}
