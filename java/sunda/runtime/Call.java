package sunda.runtime;

import java.util.List;

/** One terminal operation under way. Its takers each have a stretch of the items, and run at the same time. */
public final class Call implements AutoCloseable {
    private final Placement placement;
    private final Cursor[] cursors;

    Call(long pipeline, long items, Placement placement) {
        this.placement = placement;
        cursors = new Cursor[placement.takers.length];
        for (int k = 0; k < cursors.length; k++) {
            cursors[k] = new Cursor(pipeline, items, placement.takers[k], k == 0);
        }
    }

    /** Runs the next items of the call, and returns the fold of their values, or null if there were none. */
    public long[] run(Job job) {
        // A later taker's items might all be needless.
        if (cursors.length == 1 || job.stopsAtFirstValue()) {
            return cursors[0].run(job, 0, job.size());
        }
        List<Piece> pieces = new Crew() {
            @Override
            protected long[] run(long from, long to) {
                long[] total = null;
                for (int k = (int) from; k < to; k++) {
                    total = job.join(total, cursors[k].run(job, placement.start(k, job.size()), placement.start(k + 1, job.size())));
                }
                return total;
            }
        }.take(0, cursors.length);
        pieces.sort(null);
        long[] total = null;
        for (Piece piece : pieces) {
            piece.throwIfFailed();
            total = job.join(total, piece.value);
        }
        return total;
    }

    /**
     * How many of the next items the caller should run on the JVM by its own means: {@code some}, {@code all} that are left, or
     * none. It then tells {@link #ranOnJvm}.
     *
     * @param sample what a kernel would be compiled from
     */
    public long leavesToJvm(Work sample, long some, long all) {
        return cursors.length == 1 ? cursors[0].leavesToJvm(sample, some, all) : 0;
    }

    public void ranOnJvm(long items, long nanos) {
        cursors[0].ranOnJvm(items, nanos);
    }

    @Override
    public void close() {
        for (Cursor cursor : cursors) {
            cursor.close();
        }
    }
}
