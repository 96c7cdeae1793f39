package sunda.runtime;

/** A {@link Work} with what the JVM needs to take a share of it. */
public abstract class Job extends Work {
    public abstract long size();

    /** Runs the items [from, to) on this thread as the stock stream would, and returns the fold of their values, or null. */
    public abstract long[] runOnJvm(long from, long to);

    /** Like {@link #combine}, but null stands for no value. */
    final long[] join(long[] left, long[] right) {
        return left == null ? right : right == null ? left : combine(left, right);
    }

    /** Whether the first value is the result, which makes all later items needless. */
    public abstract boolean stopsAtFirstValue();

    /** Names an item for the trace and the report, without running any of the program's code. */
    public abstract String describe(long index);
}
