package sunda.runtime;

import java.util.BitSet;

/** The leaves of a {@link JvmRun} that no thread has in hand. */
final class WaitingLeaves {
    private final Leaves leaves;
    private final BitSet numbers;
    private volatile boolean isEmpty;
    private volatile boolean hasRunOut;

    /** The leaves [from, to). */
    record Stretch(int from, int to) {
    }

    WaitingLeaves(Leaves leaves, int from, int to) {
        this.leaves = leaves;
        numbers = new BitSet(to);
        numbers.set(from, to);
    }

    boolean isEmpty() {
        return isEmpty;
    }

    /** Whether a thread has asked for a leaf and got none. */
    boolean hasRunOut() {
        return hasRunOut;
    }

    synchronized Leaf take(int number) {
        numbers.clear(number);
        isEmpty = numbers.isEmpty();
        return leaves.get(number);
    }

    /** Null if there is none. */
    synchronized Leaf takeLast() {
        hasRunOut |= isEmpty;
        return isEmpty ? null : take(numbers.length() - 1);
    }

    /** The first neighbouring leaves that come nearest to so many open items, and have some if they can. */
    synchronized Stretch takeFirst(long items) {
        int from = Math.max(numbers.nextSetBit(0), 0);
        int to = from;
        for (long taken = 0; numbers.get(to); to++) {
            long open = leaves.get(to).end - leaves.get(to).next;
            if (taken > 0 && 2 * (items - taken) < open) {
                break;
            }
            taken += open;
            take(to);
        }
        return new Stretch(from, to);
    }

    synchronized void putBack(int from, int to) {
        numbers.set(from, to);
        isEmpty = numbers.isEmpty();
    }
}
