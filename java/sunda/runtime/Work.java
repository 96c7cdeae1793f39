package sunda.runtime;

/**
 * One parallel call as numbered items: what the compiler turns into a kernel, and what the JVM runs for the items that
 * no device took. All that it reaches through fields which no item writes becomes the kernel's arguments.
 */
public abstract class Work {
    /** Runs the item at this position of the source, counted from zero. */
    public abstract void item(long index);

    /** Folds the values of two neighbouring stretches of items, if items {@link Item#emit} any. Changes neither. */
    public long[] combine(long[] left, long[] right) {
        throw new UnsupportedOperationException("this call folds nothing");
    }
}
