package sunda.runtime;

import java.util.concurrent.RecursiveAction;

/** What one slice has left for the JVM: stores of references, and items that exited. */
final class ResumeBatch {
    private static final int RESTART = -1;

    private final ResumeScript script;
    /** The start and end of each stretch of items that lack only their stores. */
    private final int[] stretches;
    private final long[] items;
    private final int[] starts;

    /** Called by the agent. */
    ResumeBatch(ResumeScript script, int[] stretches, long[] items, int[] starts) {
        this.script = script;
        this.stretches = stretches;
        this.items = items;
        this.starts = starts;
    }

    /** Completes the items that lack only their stores, in parallel in the current pool. */
    void makeStores() {
        if (stretches.length > 0) new Stores(0, stretches.length / 2).invoke();
    }

    /** The number of items that exited. */
    int size() {
        return items.length;
    }

    /** The position of the kth of them; these ascend. */
    long item(int k) {
        return items[k];
    }

    /** Whether the item has had effects, so that it must be finished even if its value is no longer needed. */
    boolean hasBegun(int k) {
        return starts[k] != RESTART;
    }

    /** Runs the rest of the item on this thread, and throws what it throws. Any threads may finish different items. */
    void finish(int k, Work work) {
        if (hasBegun(k)) {
            script.runItem(starts[k]).run();
        } else {
            work.item(items[k]);
        }
    }

    @SuppressWarnings("serial")
    private final class Stores extends RecursiveAction {
        private final int first;
        private final int end;

        Stores(int first, int end) {
            this.first = first;
            this.end = end;
        }

        @Override
        protected void compute() {
            if (end - first == 1) {
                script.runItems(stretches[2 * first], stretches[2 * first + 1]);
            } else {
                int middle = (first + end) >>> 1;
                invokeAll(new Stores(first, middle), new Stores(middle, end));
            }
        }
    }
}
