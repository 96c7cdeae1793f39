package sunda.runtime;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One terminal operation under way. The policy or a placement says who takes its next items. Takers that run at the same time have
 * whole leaves each.
 */
public final class Call {
    /** Zero unless GPUOffloadForcedHandOver is given. */
    private static final AtomicLong HAND_OVER_SEED = new AtomicLong(forcedHandOver());

    private final Pipeline pipeline;
    private final Job job;
    private final Leaves leaves;
    private final Placement placement = Placement.current();
    /** Null unless the adaptive policy decides. */
    private final Course course;
    private final List<Cursor> cursors = new ArrayList<>(2);

    private Call(Pipeline pipeline, Job job) {
        this.pipeline = pipeline;
        this.job = job;
        leaves = job.leaves;
        course = placement.takers[0] == Placement.POLICY ? Course.of(pipeline, leaves.size()) : null;
    }

    /** Runs all items that are needed, and throws what they throw. */
    public static void run(Pipeline pipeline, Job job) {
        Call call = new Call(pipeline, job);
        boolean hasEnded = false;
        try {
            call.run();
            hasEnded = !job.leaves.hasFailed();
        } finally {
            call.close(hasEnded);
        }
        job.leaves.throwIfFailed();
    }

    /** Whether the leaves [from, to) have items to run. Shutting the pool down cancels them, as it does the stock stream's tasks. */
    static boolean goesOn(Leaves leaves, int from, int to) {
        if (leaves.firstOpen(from, to) != null && Pools.isShutDown()) {
            leaves.fail(0, new CancellationException());
        }
        return leaves.firstOpen(from, to) != null;
    }

    private void run() {
        if (course != null) {
            followCourse();
        } else if (HAND_OVER_SEED.get() != 0) {
            handOverAtRandom(new SplittableRandom(HAND_OVER_SEED.getAndIncrement()));
        } else {
            // A later taker's items might all be needless.
            share(job.shortCircuits() ? new long[] {placement.takers[0], leaves.size()} : placement.shares(leaves.size()));
        }
    }

    private void followCourse() {
        while (goesOn(leaves, 0, leaves.count())) {
            long[] shares = course.shares(job, leaves.openItems(), !job.shortCircuits());
            course.advanced(shares.length == 2 ? cursorOf(shares[0]).advance(0, leaves.count(), shares[1], course) : share(shares));
        }
    }

    private void handOverAtRandom(SplittableRandom random) {
        while (goesOn(leaves, 0, leaves.count())) {
            long taker = random.nextInt(3) == 0 ? Placement.JVM : placement.takers[random.nextInt(placement.takers.length)];
            long items = 1 + random.nextLong(Math.max(1, leaves.size() >> 1 + random.nextInt(4)));
            cursorOf(taker).advance(0, leaves.count(), items, null);
        }
    }

    /** Gives each taker the next open leaves that come nearest to its number of items. Returns how many they have run. */
    private long share(long[] shares) {
        Cursor[] takers = new Cursor[shares.length / 2];
        int[] starts = new int[takers.length + 1];
        long owed = 0;
        for (int k = 0, next = 0; k < takers.length; starts[++k] = next) {
            takers[k] = cursorOf(shares[2 * k]);
            owed += shares[2 * k + 1];
            for (boolean hasNone = shares[2 * k + 1] > 0; next < leaves.count(); next++) {
                long items = leaves.get(next).end - leaves.get(next).next;
                if (owed < items - owed && !hasNone) {
                    break;
                }
                owed -= items;
                hasNone &= items == 0;
            }
        }
        return takers.length == 1 ? takers[0].runAll(0, leaves.count()) : runTogether(takers, starts);
    }

    private long runTogether(Cursor[] takers, int[] starts) {
        AtomicLong total = new AtomicLong();
        long started = System.nanoTime();
        new ParallelFor(leaves, 0, takers.length) {
            @Override
            void run(int k) {
                long items = takers[k].runAll(starts[k], starts[k + 1]);
                total.addAndGet(items);
                if (course != null && items > 0) {
                    course.ranShare(takers[k].taker, items, System.nanoTime() - started);
                }
            }
        }.runInParallel();
        return total.get();
    }

    private Cursor cursorOf(long taker) {
        for (Cursor cursor : cursors) {
            if (cursor.taker == taker) {
                return cursor;
            }
        }
        Cursor cursor = new Cursor(pipeline, job, course == null ? 0 : course.handle, taker, cursors.isEmpty());
        cursors.add(cursor);
        return cursor;
    }

    private void close(boolean hasEnded) {
        if (cursors.isEmpty()) {
            // A call that has thrown before its first item still counts.
            cursorOf(Placement.JVM);
        }
        for (Cursor cursor : cursors) {
            cursor.close();
        }
        if (course != null) {
            course.close(!hasEnded);
        }
    }

    private static native long forcedHandOver();
}
