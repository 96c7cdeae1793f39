package sunda.runtime;

import java.util.Arrays;
import java.util.stream.LongStream;

/** What a device hands back for the items up to {@link #end}. Items are numbered as in their {@link Work}. */
final class Slice {
    final long end;
    /** The start and end of each range of items that were not begun. */
    final long[] skipped;
    /** The least length of those ranges that should go back to the device. */
    final long worthRetrying;
    /** Null if there is nothing to store or resume. */
    final SliceRecords records;
    /** No less than the objects in {@link #records} take. */
    final long objectBytes;
    /** Whether the kernel writes to memory of the program's. */
    final boolean hasEffects;
    private final int foldWords;
    /** For each: its first item, the end of its items, and its words. */
    private final long[] partials;

    /** Called by the agent. */
    Slice(long end, long[] skipped, long worthRetrying, int foldWords, long[] partials, SliceRecords records, long objectBytes,
            boolean hasEffects) {
        this.end = end;
        this.skipped = skipped;
        this.worthRetrying = worthRetrying;
        this.foldWords = foldWords;
        this.partials = partials;
        this.records = records;
        this.objectBytes = objectBytes;
        this.hasEffects = hasEffects;
    }

    int partialCount() {
        return foldWords == 0 ? 0 : partials.length / (2 + foldWords);
    }

    /** The fold of the words of some neighbouring items. */
    long[] partial(int k) {
        return Arrays.copyOfRange(partials, k * (2 + foldWords) + 2, (k + 1) * (2 + foldWords));
    }

    /** Whether the JVM must run all items of a selection, in place of these. */
    boolean selectsNothing(Work work, long[] items) {
        return exitCount() > 0 || items.length > 0 && items[0] == Work.NO_ITEM || skipped.length > 0 && work.selectsInEachLeaf(false);
    }

    /** The best item of each leaf, and all those that were folded with another leaf's; ascending. */
    long[] winnersOfLeaves(Work work, Leaves leaves) {
        if (skipped.length > 0 || exitCount() > 0) {
            return new long[0];
        }
        LongStream.Builder items = LongStream.builder();
        for (int k = 0; k < partialCount();) {
            long first = firstOf(k);
            long leafEnd = leaves.containing(work.offset + first).end - work.offset;
            long last = endOf(k);
            long[] best = partial(k++);
            if (last > leafEnd) {
                for (long item = first; item < last; item++) items.add(item);
                continue;
            }
            while (k < partialCount() && endOf(k) <= leafEnd) best = work.combine(best, partial(k++));
            items.add(best[0]);
        }
        return items.build().toArray();
    }

    private int exitCount() {
        return records == null ? 0 : records.size();
    }

    private long firstOf(int k) {
        return partials[k * (2 + foldWords)];
    }

    private long endOf(int k) {
        return partials[k * (2 + foldWords) + 1];
    }

    /** The items that exited and, for a search, the one that it found; ascending. */
    long[] itemsForJvm(Work work) {
        int exited = exitCount();
        long[] items = new long[exited + (work.isSearch() && partialCount() > 0 ? 1 : 0)];
        if (records != null) {
            records.listItems(items);
        }
        if (items.length > exited) {
            long[] found = partial(0);
            for (int k = 1; k < partialCount(); k++) {
                found = work.combine(found, partial(k));
            }
            items[exited] = found[0];
            Arrays.sort(items);
        }
        return items;
    }
}
