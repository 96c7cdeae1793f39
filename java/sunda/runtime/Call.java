package sunda.runtime;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One terminal operation under way. The policy or a placement says who takes its next items. Targets that run at the same time have
 * whole leaves each.
 */
public final class Call {
    /** Zero unless GPUOffloadForcedHandOver is given. */
    private static final AtomicLong HAND_OVER_SEED = new AtomicLong(forcedHandOver());
    /** A nested stream can have millions of calls, and a forced slice takes far longer than a small call. */
    private static final int MOST_FORCED_CALLS = 2000;

    private final Pipeline pipeline;
    private final Job job;
    private final Leaves leaves;
    private final Placement placement = Placement.current();
    /** Null unless the adaptive policy decides. */
    private final CallScheduler scheduler;
    private final List<TargetRunner> runners = new ArrayList<>(2);

    private Call(Pipeline pipeline, Job job) {
        this.pipeline = pipeline;
        this.job = job;
        leaves = job.leaves;
        scheduler = placement.targets[0] == Placement.POLICY ? CallScheduler.of(this, pipeline, job) : null;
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
        if (scheduler != null) {
            followScheduler();
        } else if (HAND_OVER_SEED.get() != 0 && ++pipeline.forcedCalls > MOST_FORCED_CALLS) {
            share(new long[] {Placement.JVM, leaves.size()});
        } else if (HAND_OVER_SEED.get() != 0) {
            handOverAtRandom(new SplittableRandom(HAND_OVER_SEED.getAndIncrement()));
        } else {
            // A later target's items might all be needless.
            share(job.shortCircuits() ? new long[] {placement.targets[0], leaves.size()} : placement.shares(leaves.size()));
        }
    }

    private void followScheduler() {
        while (goesOn(leaves, 0, leaves.count())) {
            long[] shares = scheduler.shares(job, leaves.openItems());
            scheduler.advanced(shares.length == 2 ? runnerOf(shares[0]).advance(0, leaves.count(), shares[1], scheduler) : share(shares));
        }
    }

    private void handOverAtRandom(SplittableRandom random) {
        while (goesOn(leaves, 0, leaves.count())) {
            long target = random.nextInt(3) == 0 ? Placement.JVM : placement.targets[random.nextInt(placement.targets.length)];
            long items = 1 + random.nextLong(Math.max(1, leaves.size() >> 1 + random.nextInt(4)));
            runnerOf(target).advance(0, leaves.count(), items, null);
        }
    }

    /** Gives each target the next open leaves that come nearest to its number of items. Returns how many they have run. */
    private long share(long[] shares) {
        TargetRunner[] targets = new TargetRunner[shares.length / 2];
        int[] starts = new int[targets.length + 1];
        long owed = 0;
        for (int k = 0, next = 0; k < targets.length; starts[++k] = next) {
            targets[k] = runnerOf(shares[2 * k]);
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
        return targets.length == 1 ? targets[0].runAll(0, leaves.count()) : runTogether(targets, starts);
    }

    private long runTogether(TargetRunner[] targets, int[] starts) {
        AtomicLong total = new AtomicLong();
        long started = System.nanoTime();
        new ParallelFor(leaves, 0, targets.length) {
            @Override
            void run(int k) {
                long items = targets[k].runAll(starts[k], starts[k + 1]);
                total.addAndGet(items);
                if (scheduler != null && items > 0) {
                    scheduler.ranShare(targets[k].target, items, System.nanoTime() - started);
                }
            }
        }.runInParallel();
        return total.get();
    }

    synchronized TargetRunner runnerOf(long target) {
        for (TargetRunner runner : runners) {
            if (runner.target == target) {
                return runner;
            }
        }
        TargetRunner runner = new TargetRunner(pipeline, job, scheduler == null ? 0 : scheduler.handle, target, runners.isEmpty());
        runners.add(runner);
        return runner;
    }

    private void close(boolean hasEnded) {
        if (runners.isEmpty()) {
            // A call that has thrown before its first item still counts.
            runnerOf(Placement.JVM);
        }
        // The heap may have no room for an iterator.
        for (int k = 0; k < runners.size(); k++) {
            runners.get(k).close();
        }
        if (scheduler != null) {
            scheduler.close(!hasEnded);
        }
    }

    private static native long forcedHandOver();
}
