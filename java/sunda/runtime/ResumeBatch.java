package sunda.runtime;

/**
 * What one slice has left for the JVM: stores of references, and items that exited. It owns native scripts, which stay
 * outside the heap so that a program which fits its heap on the stock JVM fits it here too.
 */
final class ResumeBatch implements AutoCloseable {
    private final long handle;
    /** For each script, the number of exited items in those before it; and then of all. */
    private final int[] firstItems;
    private final ResumeScript[] scripts;

    /** Called by the agent. */
    ResumeBatch(long handle, int[] firstItems) {
        this.handle = handle;
        this.firstItems = firstItems;
        scripts = new ResumeScript[firstItems.length - 1];
    }

    /** Completes the items that lack only their stores, in parallel in the current pool. This comes before all else. */
    void makeStores() {
        new Crew() {
            @Override
            protected long[] run(long from, long to) {
                for (int number = (int) from; number < to; number++) {
                    scripts[number] = open(handle, number);
                    scripts[number].makeStores();
                }
                return null;
            }
        }.runAll(scripts.length);
    }

    /** The number of items that exited. */
    int size() {
        return firstItems[scripts.length];
    }

    /** The position of the kth of them; these ascend. */
    long item(int k) {
        int number = scriptOf(k);
        return scripts[number].item(k - firstItems[number]);
    }

    /** Whether the item has had effects, so that it must be finished even if its value is no longer needed. */
    boolean hasBegun(int k) {
        int number = scriptOf(k);
        return scripts[number].hasBegun(k - firstItems[number]);
    }

    /** Runs the rest of the item on this thread, and throws what it throws. Any threads may finish different items. */
    void finish(int k, Work work) {
        int number = scriptOf(k);
        scripts[number].finish(k - firstItems[number], work);
    }

    /** Once, on the thread that ran the slice, when no other uses the batch any more. */
    @Override
    public void close() {
        release(handle);
    }

    /** The last script whose first item is not beyond k, since some have none. */
    private int scriptOf(int k) {
        int low = 0;
        int high = scripts.length;
        while (high - low > 1) {
            int middle = (low + high) >>> 1;
            if (firstItems[middle] <= k) {
                low = middle;
            } else {
                high = middle;
            }
        }
        return low;
    }

    private static native ResumeScript open(long handle, int number);

    private static native void release(long handle);
}
