package sunda.runtime;

/**
 * What one slice has left for the JVM: stores of references, and items that exited or have calls to make. It owns native scripts, which
 * stay outside the heap so that a program which fits its heap on the stock JVM fits it here too.
 */
final class SliceRecords implements AutoCloseable {
    private static final int FEW_ITEMS = 16;
    private static final WarmUp STORING = new WarmUp();

    private final long handle;
    /** For each script, the number of exited items in those before it; and then of all. */
    private final int[] firstItems;
    private final boolean hasStores;
    private final boolean usesThreadLocals;
    private final ResumeScript[] scripts;

    /** Called by the agent. */
    SliceRecords(long handle, int[] firstItems, boolean hasStores, boolean usesThreadLocals) {
        this.handle = handle;
        this.firstItems = firstItems;
        this.hasStores = hasStores;
        this.usesThreadLocals = usesThreadLocals;
        scripts = new ResumeScript[firstItems.length - 1];
    }

    /** Completes the items that lack only their stores, in parallel in the current pool. This comes before all else. */
    void makeStores(Leaves leaves) {
        if (!hasStores) {
            return;
        }
        WarmUp.Loop[] begun = new WarmUp.Loop[scripts.length];
        if (scripts.length > 1 && !STORING.isOver()) {
            new ParallelFor(leaves, 0, scripts.length) {
                @Override
                void run(int number) {
                    begun[number] = script(number).stores();
                    STORING.run(begun[number]);
                }
            }.runInSequence();
        }
        new ParallelFor(leaves, 0, scripts.length) {
            @Override
            void run(int number) {
                WarmUp.Loop stores = begun[number] != null ? begun[number] : script(number).stores();
                boolean hasMore = true;
                while (hasMore) hasMore = stores.runBatch();
            }
        }.runInParallel();
    }

    /**
     * Whether the thread that ran the slice has to finish its items. Those that have begun may hold values of its thread-local
     * variables, and a few others give it the values that it lacks.
     */
    boolean needsOwnThread() {
        boolean needs = usesThreadLocals && size() <= FEW_ITEMS;
        for (int k = 0; usesThreadLocals && !needs && k < size(); k++) {
            needs = hasBegun(k);
        }
        return needs && size() > 0;
    }

    /** The number of items that exited. Their positions ascend. */
    int size() {
        return firstItems[scripts.length];
    }

    /** Writes the exited items' positions to the start of the array. */
    void listItems(long[] items) {
        for (int number = 0; number < scripts.length; number++) {
            for (int k = firstItems[number]; k < firstItems[number + 1]; k++) {
                items[k] = script(number).item(k - firstItems[number]);
            }
        }
    }

    /** Whether the kth exited item goes on where it stood, rather than starting again. */
    boolean hasBegun(int k) {
        int number = scriptOf(k);
        return script(number).hasBegun(k - firstItems[number]);
    }

    /** Runs the rest of the kth exited item on this thread, and throws what it throws. */
    void finish(int k, Work work) {
        int number = scriptOf(k);
        script(number).finish(k - firstItems[number], work);
    }

    /** Threads that race each open it, which does no harm: all its fields are final. */
    private ResumeScript script(int number) {
        ResumeScript script = scripts[number];
        if (script == null) {
            script = open(handle, number);
            scripts[number] = script;
        }
        return script;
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
