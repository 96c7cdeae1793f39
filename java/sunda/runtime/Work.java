package sunda.runtime;

/**
 * The items [offset, end) of a {@link Job}, as the compiler turns them into a kernel. All that {@link #item} reaches through fields
 * which no item writes becomes the kernel's arguments.
 */
public abstract class Work {
    /** How what the items give reaches their leaves' sinks. */
    public enum Output {
        /** The items call the sink themselves. */
        DIRECT,
        /** They {@link Item#emit} words, which may be folded in any grouping and given to any leaf. */
        FOLD,
        /** They store values, which the JVM hands on in order. */
        BUFFER,
        /** The fold's first word is the number of the first item that matters. The JVM runs that again, and those that exit. */
        SEARCH,
        /** The same, but the JVM runs all of a slice in which an item exits, since the stock stream looks at some items many times. */
        SELECTION
    }

    /** In place of a selection's item: the JVM is to run all of the slice. */
    public static final long NO_ITEM = -1;

    public final long offset;
    public final long end;
    final Output output;
    /** Items see the thread-local variables of this thread, which runs their slices. */
    final Thread thread = Thread.currentThread();
    // The compiler reads these four. They must be the same for all calls of a pipeline.
    /** The terminal operation could tell that items ran before their turn, if they wrote anything. */
    final boolean forbidsWrites;
    /** An item must do the same when the JVM runs it again. */
    final boolean runsItemsAgain;
    /** With one thread, a program can count on no later item having run when one throws or exits. */
    final boolean keepsOrder = Pools.threads() == 1;
    /** The terminal operation, if the JVM runs functions of the program on the values afterwards. Otherwise null. */
    final Object laterOperation;

    /** @param givesObjects whether the values are objects, which a later item could change before that operation has seen them */
    protected Work(Output output, long offset, long end, Object laterOperation, boolean givesObjects) {
        this.output = output;
        this.offset = offset;
        this.end = end;
        runsItemsAgain = isSearch();
        forbidsWrites = isSearch() || (laterOperation != null && givesObjects);
        this.laterOperation = laterOperation;
    }

    /** Runs the item {@code offset + index}. */
    public abstract void item(long index);

    /** Folds the words of two neighbouring stretches of items. Changes neither. */
    public long[] combine(long[] left, long[] right) {
        throw new UnsupportedOperationException("this call folds nothing");
    }

    /**
     * Whether a {@link Output#SELECTION} needs the best item of each leaf, as values that no kernel has seen may have no order.
     *
     * @param isWholeCall whether a kernel has seen all items
     */
    public boolean selectsInEachLeaf(boolean isWholeCall) {
        return false;
    }

    /** Gives a leaf the words of a {@link Output#FOLD}. */
    public void deliver(Leaf leaf, long[] words) {
    }

    /** Gives a leaf the values that its items [from, to) have stored in a {@link Output#BUFFER}. */
    public void deliver(Leaf leaf, long from, long to) {
    }

    /** Whether delivering a value takes nanoseconds, and runs none of the program's code. */
    public boolean deliversQuickly() {
        return true;
    }

    /** The most that the objects may take which wait to be delivered. */
    public long mostObjectBytes() {
        return Long.MAX_VALUE;
    }

    /** The part of all room for waiting values that this takes. */
    public double shareOfRoom() {
        return 1;
    }

    /** All values that it has stored have been delivered. */
    public void release() {
    }

    final boolean isSearch() {
        return output == Output.SEARCH || output == Output.SELECTION;
    }
}
