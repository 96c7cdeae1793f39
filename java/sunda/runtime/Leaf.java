package sunda.runtime;

/** Neighbouring items that one thread of the stock stream would run in order, into a sink of their own. */
public final class Leaf extends Leaves.Node {
    public final int number;
    public final long start;
    public final long end;
    /** The terminal operation's, once it has needed one. */
    public Object sink;
    /** The first item that has not been run. One thread at a time has the leaf. */
    long next;

    Leaf(Leaves.Node parent, int number, long start, long end) {
        super(parent, number);
        this.number = number;
        this.start = start;
        this.end = end;
        next = start;
    }

    boolean isEmpty() {
        return start == end;
    }

    boolean isOpen() {
        return next < end;
    }
}
