package sunda.runtime;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Slices that a device has run, and the JVM's part in them. One thread goes through each leaf in order: it delivers the values of
 * finished items, resumes those that exited and runs those that were skipped, so that each reaches the sink before the next is touched.
 */
final class PendingSlices implements AutoCloseable {
    /** Fewer values are delivered sooner than other threads wake. */
    private static final long VALUES_WORTH_FORKING = 1 << 14;
    /** The policy gets its next say after this time. */
    private static final long LONGEST_NANOS = 400_000_000;

    private final Job job;
    private final Leaves leaves;
    private final TargetRunner runner;
    private final WarmUp delivering;
    private final long started = System.nanoTime();
    /** Ascending. */
    private final List<Segment> segments = new ArrayList<>();
    private final List<SliceRecords> allRecords = new ArrayList<>();
    private final List<Work> works = new ArrayList<>();
    private double roomTaken;
    private long objectBytes;
    private long itemsForJvm;
    private long valuesWaiting;
    private boolean needsOwnThread;

    PendingSlices(Job job, TargetRunner runner, WarmUp delivering) {
        this.delivering = delivering;
        this.job = job;
        leaves = job.leaves;
        this.runner = runner;
    }

    Work newWork(long from, long to) {
        Work work = job.work(from, to);
        works.add(work);
        roomTaken += work.shareOfRoom();
        return work;
    }

    boolean hasRoomForWork() {
        return roomTaken < 1;
    }

    /** Whether only values wait, and more of {@code work}'s can. The JVM's own items must not be overtaken by a later slice. */
    boolean takesMoreOf(Work work) {
        return work.output == Work.Output.BUFFER && itemsForJvm == 0 && objectBytes < work.mostObjectBytes() && !leaves.hasFailed()
                && System.nanoTime() - started < LONGEST_NANOS;
    }

    /** Takes over a slice that began at the item {@code from}, and makes its stores. Returns the items that the JVM has to see to. */
    long[] open(Work work, Slice slice, long from) {
        if (slice.records != null) {
            allRecords.add(slice.records);
            objectBytes += slice.objectBytes;
            needsOwnThread |= slice.records.needsOwnThread();
            slice.records.makeStores(leaves);
        }
        for (int k = 0; work.output == Work.Output.FOLD && k < slice.partialCount(); k++) {
            work.deliver(leaves.containing(from), slice.partial(k));
        }
        boolean isWholeCall = work.offset + slice.end - from == leaves.size() && leaves.openItems() == leaves.size();
        long[] items = work.selectsInEachLeaf(isWholeCall) ? slice.winnersOfLeaves(work, leaves) : slice.itemsForJvm(work);
        itemsForJvm += items.length;
        return items;
    }

    /** The device has begun the items [from, to) in {@code slice}, for which {@link #open} gave {@code items}. */
    void addBegun(Work work, Slice slice, long[] items, long from, long to) {
        if (from < to) {
            segments.add(new Begun(work, slice, items, from, to));
            valuesWaiting += work.output != Work.Output.BUFFER ? 0 : work.deliversQuickly() ? to - from : VALUES_WORTH_FORKING;
        }
    }

    void addSkipped(long from, long to) {
        if (from < to) {
            segments.add(new Segment(from, to));
            itemsForJvm += to - from;
        }
    }

    void finish() {
        if (segments.isEmpty()) {
            return;
        }
        int first = leaves.containing(segments.get(0).from).number;
        int last = leaves.containing(segments.get(segments.size() - 1).to - 1).number;
        ParallelFor loop = new ParallelFor.OverLeaves(leaves, first, last + 1) {
            @Override
            void run(int number) {
                finish(leaves.get(number), Long.MAX_VALUE);
            }
        };
        if ((itemsForJvm > 1 || valuesWaiting >= VALUES_WORTH_FORKING) && !needsOwnThread) {
            if (itemsForJvm == 0 && !delivering.isOver()) {
                warmUp(first, last);
            }
            loop.runInParallel();
        } else {
            loop.runInSequence();
        }
        for (int k = 0; k < works.size() && !leaves.hasFailed(); k++) {
            works.get(k).release();
        }
    }

    @Override
    public void close() {
        // The heap may have no room for an iterator.
        for (int k = 0; k < allRecords.size(); k++) {
            allRecords.get(k).close();
        }
    }

    private void warmUp(int first, int last) {
        new ParallelFor.OverLeaves(leaves, first, last + 1) {
            @Override
            void run(int number) {
                Leaf leaf = leaves.get(number);
                delivering.run(new WarmUp.Loop() {
                    @Override
                    public boolean runBatch() {
                        long end = leaf.next + WarmUp.BATCH;
                        finish(leaf, end);
                        return leaf.next == end;
                    }
                });
            }
        }.runInSequence();
    }

    /** Its items before {@code limit}. */
    private void finish(Leaf leaf, long limit) {
        long end = Math.min(leaf.end, limit);
        long reached = leaf.next;
        for (int k = firstSegmentBeyond(leaf.start); k < segments.size() && segments.get(k).from < end; k++) {
            Segment segment = segments.get(k);
            long first = Math.max(segment.from, reached);
            reached = Math.max(Math.min(segment.to, end), reached);
            if (first < reached) {
                segment.finish(leaf, first, reached);
            }
        }
        if (reached > leaf.next) {
            leaves.advance(leaf, reached, job);
        }
    }

    private int firstSegmentBeyond(long item) {
        int low = 0;
        int high = segments.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (segments.get(middle).to <= item) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    /** Items that the device has not touched. */
    private class Segment {
        final long from;
        final long to;

        Segment(long from, long to) {
            this.from = from;
            this.to = to;
        }

        /** Does the part [first, end), which lies in one leaf. An exception becomes that leaf's failure. */
        void finish(Leaf leaf, long first, long end) {
            if (leaves.needs(leaf) && run(leaf, first, end)) {
                runner.countOnJvm(end - first);
            }
        }

        final boolean run(Leaf leaf, long first, long end) {
            try {
                job.run(leaf, first, end);
                return true;
            } catch (Throwable thrown) {
                leaves.fail(leaf.number, thrown);
                return false;
            }
        }
    }

    private final class Begun extends Segment {
        private final Work work;
        private final Slice slice;
        private final long[] items;

        Begun(Work work, Slice slice, long[] items, long from, long to) {
            super(from, to);
            this.work = work;
            this.slice = slice;
            this.items = items;
        }

        @Override
        void finish(Leaf leaf, long first, long end) {
            int found = Arrays.binarySearch(items, first - work.offset);
            long delivered = first;
            for (int k = found < 0 ? ~found : found; k < items.length && work.offset + items[k] < end; k++) {
                long item = work.offset + items[k];
                deliver(leaf, delivered, item);
                delivered = item;
                if (!work.isSearch()) {
                    resume(leaf, k);
                } else if (leaves.needs(leaf)) {
                    run(leaf, item, item + 1);
                }
            }
            deliver(leaf, delivered, end);
        }

        private void deliver(Leaf leaf, long first, long end) {
            try {
                if (first < end && leaves.needs(leaf)) {
                    work.deliver(leaf, first, end);
                }
            } catch (Throwable thrown) {
                leaves.fail(leaf.number, thrown);
            }
        }

        /** An item that may have had effects is finished even if it is needless: the stock JVM leaves none half done. */
        private void resume(Leaf leaf, int k) {
            if (!leaves.needs(leaf) && !(slice.hasEffects && slice.records.hasBegun(k))) {
                return;
            }
            Item current = Item.enter(items[k]);
            try {
                slice.records.finish(k, work);
                if (current.emitted() != null && leaves.needs(leaf)) {
                    work.deliver(leaf, current.emitted());
                }
            } catch (Throwable thrown) {
                boolean isFirst = leaves.needs(leaf);
                leaves.fail(leaf.number, thrown);
                if (isFirst) {
                    runner.threw(job.describe(work.offset + items[k]), thrown);
                }
            } finally {
                current.leave();
            }
        }
    }
}
