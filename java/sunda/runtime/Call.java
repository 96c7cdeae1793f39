package sunda.runtime;

import java.util.ArrayList;
import java.util.List;

/**
 * One terminal operation under way. Its next items are divided into shares, by the policy or by a placement. Each share is a stretch
 * of neighbours for one taker, and they run at the same time.
 */
public final class Call implements AutoCloseable {
    private final Pipeline pipeline;
    private final Placement placement;
    /** Null unless the adaptive policy decides. */
    private final Course course;
    private final List<Cursor> cursors = new ArrayList<>(2);
    private boolean failed;

    Call(Pipeline pipeline, long items, Placement placement) {
        this.pipeline = pipeline;
        this.placement = placement;
        course = placement.takers[0] == Placement.POLICY ? Course.of(pipeline, items) : null;
    }

    /** Runs the next items of the call, and returns the fold of their values, or null if there were none. */
    public long[] run(Job job) {
        if (course == null) {
            // A later taker's items might all be needless.
            return run(job, 0, job.stopsAtFirstValue() ? new long[] {placement.takers[0], job.size()} : placement.shares(job.size()));
        }
        failed = true;
        long[] total = null;
        for (long at = 0, items; at < job.size() && (total == null || !job.stopsAtFirstValue()); at += items) {
            long[] shares = course.shares(job, job.size() - at, !job.stopsAtFirstValue());
            if (shares.length == 2) {
                Cursor cursor = cursorOf(shares[0]);
                items = cursor.advance(job, at, at + shares[1], course) - at;
                total = job.join(total, cursor.takeTotal());
            } else {
                items = itemsBefore(shares, shares.length / 2);
                total = job.join(total, run(job, at, shares));
            }
            course.advanced(items);
        }
        failed = false;
        return total;
    }

    private long[] run(Job job, long first, long[] shares) {
        Cursor[] takers = new Cursor[shares.length / 2];
        for (int k = 0; k < takers.length; k++) {
            takers[k] = cursorOf(shares[2 * k]);
        }
        if (takers.length == 1) {
            takers[0].runAll(job, first, first + shares[1]);
            return takers[0].takeTotal();
        }
        long started = System.nanoTime();
        List<Piece> failures = new Crew() {
            @Override
            protected long[] run(long from, long to) {
                for (int k = (int) from; k < to; k++) {
                    takers[k].runAll(job, first + itemsBefore(shares, k), first + itemsBefore(shares, k + 1));
                    if (course != null) {
                        course.ranShare(shares[2 * k], shares[2 * k + 1], System.nanoTime() - started);
                    }
                }
                return null;
            }
        }.take(0, takers.length);
        failures.sort(null);
        for (Piece failure : failures) {
            failure.throwIfFailed();
        }
        long[] total = null;
        for (Cursor taker : takers) {
            total = job.join(total, taker.takeTotal());
        }
        return total;
    }

    private static long itemsBefore(long[] shares, int share) {
        long items = 0;
        for (int k = 0; k < share; k++) {
            items += shares[2 * k + 1];
        }
        return items;
    }

    private Cursor cursorOf(long taker) {
        for (Cursor cursor : cursors) {
            if (cursor.taker == taker) {
                return cursor;
            }
        }
        Cursor cursor = new Cursor(pipeline, course == null ? 0 : course.handle, taker, cursors.isEmpty());
        cursors.add(cursor);
        return cursor;
    }

    /**
     * How many of the next items the caller should run on the JVM by its own means: {@code some}, {@code all} that are left, or
     * none. It then tells {@link #ranOnJvm}.
     *
     * @param sample what a kernel would be compiled from
     */
    public long leavesToJvm(Work sample, long some, long all) {
        if (course == null) {
            return !cursors.isEmpty() && cursors.get(0).hasGivenUp() && placement.takers.length == 1 ? all : 0;
        }
        long[] shares = course.shares(sample, all, true);
        failed = shares.length == 2 && shares[0] == Placement.JVM;
        return failed ? some : 0;
    }

    public void ranOnJvm(long items, long nanos) {
        failed = false;
        if (course != null) {
            course.advanced(items);
        }
        (course != null ? cursorOf(Placement.JVM) : cursors.get(0)).ranOnJvm(items, nanos);
    }

    @Override
    public void close() {
        if (cursors.isEmpty()) {
            // A call that has thrown before its first item still counts.
            cursorOf(Placement.JVM);
        }
        for (Cursor cursor : cursors) {
            cursor.close();
        }
        if (course != null) {
            course.close(failed);
        }
    }
}
