package sunda.runtime;

import java.util.Arrays;

/**
 * For each leaf and each group of its items: a sum, a count, and the first and last item. The compiler makes the updates atomic like any
 * that are free of order, but takes them for no effect of the program's. Items are numbered as in their {@link Work}.
 */
public final class Tally {
    public static final int NO_ITEM = Integer.MAX_VALUE;

    /** Stretches of items use different copies of the cells, so that threads seldom wait for the same. */
    private static final int STRETCH_SHIFT = 11;
    private static final int MOST_COPIES = 64;
    private static final int CELLS_FOR_A_LEAF = 2048;
    private static final int ITEMS_FOR_A_CELL = 16;

    public final int groups;
    /** The first item of each leaf. */
    private final int[] starts;
    private final int copies;
    private final boolean counts;
    private final long[] sums;
    private final int[] sizes;
    private final int[] firsts;
    private final int[] lasts;

    /** For the items [from, to) of a job. Without {@code counts} all sizes are zero. */
    public Tally(Leaves leaves, long from, long to, int groups, boolean counts) {
        long[] later = leaves.startsBetween(from, to, from);
        starts = new int[later.length + 1];
        for (int k = 0; k < later.length; k++) {
            starts[k + 1] = (int) later[k];
        }
        long cellsOfLeaf = Math.min(CELLS_FOR_A_LEAF, (to - from) / starts.length / ITEMS_FOR_A_CELL);
        copies = Integer.highestOneBit((int) Math.max(1, Math.min(cellsOfLeaf / Math.max(groups, 1), MOST_COPIES)));
        this.groups = groups;
        this.counts = counts;
        sums = new long[starts.length * copies * groups];
        sizes = new int[counts ? sums.length : 0];
        firsts = new int[sums.length];
        lasts = new int[sums.length];
        Arrays.fill(firsts, NO_ITEM);
    }

    /** Whether the cells for so many groups are few beside the items. */
    public static boolean paysFor(Leaves leaves, long items, int groups) {
        return (items / Math.max(1, leaves.size() / leaves.count()) + 1) * groups <= items / ITEMS_FOR_A_CELL;
    }

    public int leafCount() {
        return starts.length;
    }

    public int leafOf(int item) {
        int leaf = 0;
        for (int left = starts.length; left > 1; left -= left / 2) {
            leaf += starts[leaf + left / 2] <= item ? left / 2 : 0;
        }
        return leaf;
    }

    /** False, with nothing done, on the JVM: that may have read the cells already. */
    public boolean add(int item, int group, long term) {
        int cell = (leafOf(item) * copies + (item >> STRETCH_SHIFT & copies - 1)) * groups + group;
        if (!isInKernel()) {
            return false;
        }
        sums[cell] += term;
        if (counts) sizes[cell]++;
        if (item < firsts[cell]) firsts[cell] = item;
        if (item > lasts[cell]) lasts[cell] = item;
        return true;
    }

    /** The compiler takes this to be true. */
    private static boolean isInKernel() {
        return false;
    }

    /** Once for each leaf and group, after the kernels: merges the copies, and returns the cell that has it all. */
    public int gather(int leaf, int group) {
        int cell = leaf * copies * groups + group;
        for (int other = cell + groups; other < cell + copies * groups; other += groups) {
            sums[cell] += sums[other];
            if (counts) sizes[cell] += sizes[other];
            firsts[cell] = Math.min(firsts[cell], firsts[other]);
            lasts[cell] = Math.max(lasts[cell], lasts[other]);
        }
        return cell;
    }

    public long sum(int cell) {
        return sums[cell];
    }

    public int size(int cell) {
        return counts ? sizes[cell] : 0;
    }

    /** {@link #NO_ITEM} for an empty group. */
    public int first(int cell) {
        return firsts[cell];
    }

    public int last(int cell) {
        return lasts[cell];
    }
}
