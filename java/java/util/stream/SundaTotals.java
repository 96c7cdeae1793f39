package java.util.stream;

import java.util.Arrays;
import sunda.runtime.Item;
import sunda.runtime.Tally;

/**
 * Integer sums by group, which a device adds up itself once their keys are known. Only a {@link Tally} comes back, in place of columns. The
 * JVM goes to a leaf's map for each group's first and last item, in the items' order, which leaves the map as all items would.
 */
final class SundaTotals {
    /** Otherwise the steps fill their columns. One kernel does both. */
    final boolean isOn;
    private final Tally tally;
    private final SundaTerminal terminal;
    private final long first;
    private final Object shared;
    /** For each leaf, once it has needed them: an item in the upper half of each long, and a cell in the lower. Ascending. */
    private final long[][] visits;
    private final int[] visited;
    private Groups groups;

    /** @param shared the container of all leaves, or null */
    SundaTotals(SundaTerminal terminal, long first, Tally tally, Object shared) {
        isOn = tally.groups > 0;
        this.tally = tally;
        this.terminal = terminal;
        this.first = first;
        this.shared = shared;
        visits = new long[tally.leafCount()][];
        visited = new int[visits.length];
    }

    /** The step whose groups these are. */
    interface Groups {
        /** Looks the group up in the outermost container, as one of its items would, and adds to it. */
        void add(Object container, int group, long sum, int size);
    }

    static boolean areOn(SundaTotals totals) {
        return totals != null && totals.isOn;
    }

    /** Whether {@link #addTo} knows it. */
    static boolean isSum(Object container) {
        return container instanceof long[] || container instanceof int[];
    }

    /** An average has its count behind the sum. */
    static void addTo(Object container, long sum, int size) {
        if (container instanceof long[] longs) {
            longs[0] += sum;
            if (longs.length > 1) longs[1] += size;
        } else {
            ((int[]) container)[0] += (int) sum;
        }
    }

    void countFor(Groups step) {
        groups = step;
    }

    void add(int group, long term) {
        if (!tally.add((int) Item.index(), group, term)) {
            groups.add(containerOfItem(), group, term, 1);
        }
    }

    /** For an item that the JVM has resumed, whose leaf has then had all items before it. */
    Object containerOfItem() {
        return shared != null ? shared : SundaFold.boxOf(terminal.sinkOf(terminal.leaves.containing(first + Item.index()))).state;
    }

    /** Gives a leaf's container the groups that begin or end before the place {@code to}. */
    void deliver(int to, Object container) {
        int leaf = tally.leafOf(to - 1);
        visits[leaf] = visits[leaf] != null ? visits[leaf] : visitsOf(leaf);
        for (long[] all = visits[leaf]; visited[leaf] < all.length && all[visited[leaf]] >> Integer.SIZE < to; visited[leaf]++) {
            int cell = (int) all[visited[leaf]];
            boolean isFirst = all[visited[leaf]] >> Integer.SIZE == tally.first(cell);
            groups.add(container, cell % tally.groups, isFirst ? tally.sum(cell) : 0, isFirst ? tally.size(cell) : 0);
        }
    }

    private long[] visitsOf(int leaf) {
        long[] all = new long[2 * tally.groups];
        int count = 0;
        for (int group = 0; group < tally.groups; group++) {
            int cell = tally.gather(leaf, group);
            if (tally.first(cell) != Tally.NO_ITEM) all[count++] = (long) tally.first(cell) << Integer.SIZE | cell;
            if (tally.last(cell) > tally.first(cell)) all[count++] = (long) tally.last(cell) << Integer.SIZE | cell;
        }
        Arrays.sort(all, 0, count);
        return Arrays.copyOf(all, count);
    }
}
