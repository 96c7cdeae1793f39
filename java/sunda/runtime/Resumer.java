package sunda.runtime;

import java.util.ArrayList;
import java.util.List;

/** Finishes the items that exited from one slice, in the caller's pool. */
final class Resumer {
    private final Cursor cursor;
    private final Job job;
    private final List<Piece> pieces = new ArrayList<>();
    private volatile int firstFailed = Integer.MAX_VALUE;

    Resumer(Cursor cursor, Job job) {
        this.cursor = cursor;
        this.job = job;
    }

    /** After the slice and its stores. Returns the items' values and exceptions. */
    List<Piece> finish(ResumeBatch batch) {
        new Crew() {
            @Override
            protected long[] run(long from, long to) {
                try (Turn turn = new Turn(batch)) {
                    for (int k = (int) from; k < to; k++) turn.resume(k);
                }
                return null;
            }
        }.runAll(batch.size());
        return pieces;
    }

    /** One thread's work on some items, in ascending order. */
    private final class Turn implements AutoCloseable {
        private final ResumeBatch batch;
        private final List<Piece> found = new ArrayList<>();
        private final Item current = Item.enter();
        private ResumeScript script;
        private int scriptStart;
        private int scriptEnd;

        Turn(ResumeBatch batch) {
            this.batch = batch;
        }

        void resume(int k) {
            if (k >= scriptEnd) {
                int number = batch.scriptOf(k);
                script = batch.script(number);
                scriptStart = batch.firstItem(number);
                scriptEnd = batch.firstItem(number + 1);
            }
            if (k > firstFailed && !script.hasBegun(k - scriptStart)) return;
            long item = script.item(k - scriptStart);
            try {
                current.begin(item);
                script.finish(k - scriptStart, job);
                long[] value = current.emitted();
                if (value != null) found.add(Piece.of(item, value));
            } catch (Throwable failure) {
                if (k < firstFailed) {
                    firstFailed = k;
                    cursor.threw(job.describe(item), failure);
                }
                found.add(Piece.failed(item, failure));
            }
        }

        @Override
        public void close() {
            current.leave();
            synchronized (pieces) {
                pieces.addAll(found);
            }
        }
    }
}
