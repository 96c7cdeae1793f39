package sunda.runtime;

import java.util.Arrays;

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
        return foldWords == 0 ? 0 : partials.length / foldWords;
    }

    /** The fold of the words of some neighbouring items. */
    long[] partial(int k) {
        return Arrays.copyOfRange(partials, k * foldWords, (k + 1) * foldWords);
    }

    /** The items that exited and, for a search, the one that it found; ascending. */
    long[] itemsForJvm(Work work) {
        int exited = records == null ? 0 : records.size();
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
