package sunda.runtime;

/**
 * What one slice has left for the JVM: stores of references, and items that exited. It owns native scripts, which stay
 * outside the heap so that a program which fits its heap on the stock JVM fits it here too.
 */
final class ResumeBatch implements AutoCloseable {
    private final long handle;
    /** For each script, the number of exited items in those before it; and then of all. */
    private final int[] firstItems;
    private final boolean hasStores;
    private final ResumeScript[] scripts;

    /** Called by the agent. */
    ResumeBatch(long handle, int[] firstItems, boolean hasStores) {
        this.handle = handle;
        this.firstItems = firstItems;
        this.hasStores = hasStores;
        scripts = new ResumeScript[firstItems.length - 1];
    }

    /** Completes the items that lack only their stores, in parallel in the current pool. This comes before all else. */
    void makeStores() {
        new Crew() {
            @Override
            protected long[] run(long from, long to) {
                for (int number = (int) from; number < to; number++) {
                    script(number).makeStores();
                }
                return null;
            }
        }.runAll(hasStores ? scripts.length : 0);
    }

    /** The number of items that exited. Their positions ascend. */
    int size() {
        return firstItems[scripts.length];
    }

    int scriptCount() {
        return scripts.length;
    }

    /** The number of exited items before those of a script. */
    int firstItem(int number) {
        return firstItems[number];
    }

    /** Threads that race each open it, which does no harm: all its fields are final. */
    ResumeScript script(int number) {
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
    int scriptOf(int k) {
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
