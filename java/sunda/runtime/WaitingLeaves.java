package sunda.runtime;

import java.util.BitSet;

/**
 * The leaves of a {@link JvmRun} that no thread has in hand. A device is quickest with items that have no gaps, so threads take them from
 * the two ends. They choose the one that looks heavier, since all would have to wait for a heavy leaf that came last.
 */
final class WaitingLeaves {
    private final Leaves leaves;
    private final BitSet numbers;
    /** For an item of each leaf, lately; zero if none has ended. Only hints, so races do no harm. */
    private final float[] nanos;
    private boolean tookFirst;
    private volatile boolean isEmpty;
    private volatile boolean hasRunOut;

    /** The leaves [from, to). */
    record Stretch(int from, int to) {
    }

    WaitingLeaves(Leaves leaves, int from, int to) {
        this.leaves = leaves;
        numbers = new BitSet(to);
        numbers.set(from, to);
        nanos = new float[to];
    }

    void measured(Leaf leaf, float nanosForItem) {
        nanos[leaf.number] = nanosForItem;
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
    synchronized Leaf takeHeavierEnd() {
        if (isEmpty) {
            hasRunOut = true;
            return null;
        }
        int first = numbers.nextSetBit(0);
        int last = numbers.length() - 1;
        int order = Float.compare(weightOf(first, -1), weightOf(last, 1));
        tookFirst = order == 0 ? !tookFirst : order > 0;
        return take(tookFirst ? first : last);
    }

    /** Judging by the nearest leaf in that direction of which items have ended. Infinite if there is none. */
    private float weightOf(int number, int step) {
        for (int near = number; near >= 0 && near < nanos.length; near += step) {
            if (nanos[near] > 0) {
                return nanos[near] * (leaves.get(number).end - leaves.get(number).next);
            }
        }
        return Float.POSITIVE_INFINITY;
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
