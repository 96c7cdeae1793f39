package sunda.runtime;

/** One terminal operation: how the JVM runs its leaves and combines their results, and what it gives a device to run. */
public abstract class Job {
    public final Leaves leaves;
    /** What it took to find the items, which the stock stream would have done on its way. */
    public long nanosToFetch;

    protected Job(Leaves leaves) {
        this.leaves = leaves;
    }

    /** Runs the items [from, to) of a leaf on this thread, as the stock stream would. */
    public abstract void run(Leaf leaf, long from, long to);

    /** The result of a leaf that has had all its items. */
    public Object end(Leaf leaf) {
        return null;
    }

    public Object combine(Object left, Object right) {
        return null;
    }

    /** Whether one item can decide the result. */
    public boolean shortCircuits() {
        return false;
    }

    /** The leaf at which a device begins. */
    public int firstLeaf() {
        return 0;
    }

    /** Work for the item {@code from} and as many of those before {@code to} as it has room for. It must be released. */
    public abstract Work work(long from, long to);

    /** Work that is only for the compiler to look at. */
    public abstract Work sample();

    /** Names an item for the trace and the report, without running any of the program's code. */
    public abstract String describe(long item);
}
