package sunda.runtime;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** What a device hands back for the items up to {@link #end}, and the JVM's part in finishing them. */
final class Slice {
    final long end;
    private final long[] skipped;
    private final long worthRetrying;
    private final int foldWords;
    private final long[] partials;
    private final ResumeBatch batch;

    /**
     * Called by the agent.
     *
     * @param skipped the start and end of each range of items that were not begun
     * @param worthRetrying the least length of those ranges that should go back to the device
     * @param partials for each, the item that it comes before and {@code foldWords} words
     * @param batch null if there is nothing to store or resume
     */
    Slice(long end, long[] skipped, long worthRetrying, int foldWords, long[] partials, ResumeBatch batch) {
        this.end = end;
        this.skipped = skipped;
        this.worthRetrying = worthRetrying;
        this.foldWords = foldWords;
        this.partials = partials;
        this.batch = batch;
    }

    /** Makes the stores, resumes items and runs skipped ones. With {@code mayRetry}, long skipped ranges are left pending. */
    List<Piece> finish(Cursor cursor, Job job, Resumer resumer, boolean mayRetry) {
        List<Piece> pieces = new ArrayList<>();
        for (int at = 0; at < partials.length; at += 1 + foldWords) {
            pieces.add(Piece.partial(partials[at], Arrays.copyOfRange(partials, at + 1, at + 1 + foldWords)));
        }
        if (batch != null) {
            try (batch) {
                batch.makeStores();
                pieces.addAll(resumer.finish(batch));
            }
        }
        if (skipped.length > 0) {
            pieces.addAll(runSkipped(cursor, job, mayRetry));
        }
        return pieces;
    }

    private List<Piece> runSkipped(Cursor cursor, Job job, boolean mayRetry) {
        Piece[] pieces = new Piece[skipped.length / 2];
        new Crew() {
            @Override
            protected long[] run(long from, long to) {
                for (int k = (int) from; k < to; k++) {
                    long first = skipped[2 * k];
                    long last = skipped[2 * k + 1];
                    pieces[k] = mayRetry && last - first >= worthRetrying ? Piece.pending(first, last) : runRange(first, last);
                }
                return null;
            }

            private Piece runRange(long from, long to) {
                try {
                    long[] value = job.runOnJvm(from, to);
                    cursor.countOnJvm(to - from);
                    return value == null ? null : Piece.of(from, value);
                } catch (Throwable failure) {
                    return Piece.failed(from, failure);
                }
            }
        }.runAll(pieces.length);
        return present(pieces);
    }

    private static List<Piece> present(Piece[] pieces) {
        List<Piece> present = new ArrayList<>();
        for (Piece piece : pieces) {
            if (piece != null) {
                present.add(piece);
            }
        }
        return present;
    }
}
