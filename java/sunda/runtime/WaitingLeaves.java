package sunda.runtime;

import java.util.BitSet;

/**
 * The open leaves of a {@link JvmRun} that no thread has in hand. A device is quickest with items that have no gaps, so threads take them
 * from the two ends. They choose the one that looks heavier, since all would have to wait for a heavy leaf that came last.
 *
 * <p>A thread has only about four leaves, so one that has paused or made a trial would end the call that much later. Once the waiting
 * leaves are fewer than the threads, those with the most work left therefore take turns, and all end together.
 */
final class WaitingLeaves {
    private final Leaves leaves;
    private final BitSet numbers;
    /** For an item of each leaf, lately; zero if none has ended. Only hints, so races do no harm. */
    private final float[] nanos;
    private final int threads;
    private boolean tookFirst;
    private volatile int count;
    private volatile boolean hasRunOut;

    /** The leaves [from, to). */
    record Stretch(int from, int to) {
    }

    WaitingLeaves(Leaves leaves, int from, int to, int threads) {
        this.threads = threads;
        this.leaves = leaves;
        numbers = new BitSet(to);
        nanos = new float[to];
        putBack(from, to);
    }

    void measured(Leaf leaf, float nanosForItem) {
        nanos[leaf.number] = nanosForItem;
    }

    int count() {
        return count;
    }

    /** Whether a thread has asked for a leaf and got none. */
    boolean hasRunOut() {
        return hasRunOut;
    }

    synchronized Leaf take(int number) {
        numbers.clear(number);
        count = numbers.cardinality();
        return leaves.get(number);
    }

    /** Null if there is none. */
    synchronized Leaf takeHeavierEnd() {
        if (count == 0) {
            hasRunOut = true;
            return null;
        }
        int first = numbers.nextSetBit(0);
        int last = numbers.length() - 1;
        int order = Float.compare(weightOf(first, -1), weightOf(last, 1));
        tookFirst = order == 0 ? !tookFirst : order > 0;
        return take(tookFirst ? first : last);
    }

    /** The leaf to go on with, in place of one that is still open. */
    synchronized Leaf exchange(Leaf own) {
        if (count >= threads) {
            return own;
        }
        int best = own.number;
        float most = Math.min(weightOf(best, -1), weightOf(best, 1));
        for (int number = numbers.nextSetBit(0); number >= 0; number = numbers.nextSetBit(number + 1)) {
            float weight = Math.min(weightOf(number, -1), weightOf(number, 1));
            best = weight > most ? number : best;
            most = Math.max(most, weight);
        }
        numbers.set(own.number);
        return take(best);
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

    /** The first leaves of the longest stretch, as many as come nearest to so many open items. None only if none is waiting. */
    synchronized Stretch takeStretch(long items) {
        int from = startOfLongestStretch();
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

    private int startOfLongestStretch() {
        int best = 0;
        int most = 0;
        for (int start = numbers.nextSetBit(0); start >= 0; start = numbers.nextSetBit(numbers.nextClearBit(start))) {
            int length = numbers.nextClearBit(start) - start;
            best = length > most ? start : best;
            most = Math.max(most, length);
        }
        return best;
    }

    synchronized void putBack(int from, int to) {
        for (int number = from; number < to; number++) {
            numbers.set(number, leaves.get(number).isOpen());
        }
        count = numbers.cardinality();
    }
}
