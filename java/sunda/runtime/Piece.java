package sunda.runtime;

import jdk.internal.misc.Unsafe;

/** What became of some neighbouring items. Pieces sort into encounter order. */
final class Piece implements Comparable<Piece> {
    /** The first item or, for a device's partial, the item that it comes before. */
    final long from;
    /** Beyond {@code from} only for items that are still to be run. */
    final long to;
    final long[] value;
    final Throwable failure;
    private final boolean isPartial;

    private Piece(long from, long to, long[] value, Throwable failure, boolean isPartial) {
        this.from = from;
        this.to = to;
        this.value = value;
        this.failure = failure;
        this.isPartial = isPartial;
    }

    static Piece of(long from, long[] value) {
        return new Piece(from, from, value, null, false);
    }

    static Piece partial(long before, long[] value) {
        return new Piece(before, before, value, null, true);
    }

    static Piece failed(long from, Throwable failure) {
        return new Piece(from, from, null, failure, false);
    }

    static Piece pending(long from, long to) {
        return new Piece(from, to, null, null, false);
    }

    /** Throws the items' exception as it is, checked or not. */
    void throwIfFailed() {
        if (failure != null) {
            Unsafe.getUnsafe().throwException(failure);
        }
    }

    @Override
    public int compareTo(Piece other) {
        return from != other.from ? Long.compare(from, other.from) : Boolean.compare(other.isPartial, isPartial);
    }
}
