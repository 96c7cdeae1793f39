package sunda.runtime;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.RecursiveAction;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Finishes the items that exited from one slice, in the caller's pool. One task may go ahead of the others, for two reasons. It
 * can take the items of committed chunks while the device runs later ones. And until the JIT has compiled the code that only such
 * items reach, all threads update the same profile counters there, which makes one thread faster than many.
 *
 * <p>An exception stops nothing here: the stock JVM never leaves an item half done for the sake of another.
 */
final class Resumer implements AutoCloseable {
    /** A task that waits beside the caller needs a processor that would be idle. */
    private static final int LEAST_PARALLELISM = 4;
    /** HotSpot begins to optimise a method after 5,000 calls. */
    private static final long ITEMS_UNTIL_COMPILED = 16_000;
    private static final int LEAST_ITEMS_ALONE = 32;
    private static final int MOST_ITEMS_ALONE = 2048;
    // The others join in as soon as the one task falls behind this schedule.
    private static final long START_NANOS = 300_000;
    private static final long NANOS_PER_ITEM = 10_000;
    private static final long MOST_NANOS_ALONE = 8_000_000;

    private final History history;
    private final Cursor cursor;
    private final Job job;
    /** The first of the batch's items that nobody has taken. */
    private final AtomicInteger next = new AtomicInteger();
    private final List<Piece> pieces = new ArrayList<>();
    private volatile int firstFailed = Integer.MAX_VALUE;
    private ResumeRelay relay;
    private Forerunner forerunner;

    /** Before the slice. */
    Resumer(History history, Cursor cursor, Job job) {
        this.history = history;
        this.cursor = cursor;
        this.job = job;
        if (history.cameInParts && Crew.parallelism() >= LEAST_PARALLELISM) {
            history.cameInParts = false;
            relay = new ResumeRelay();
            sendAhead(null);
        }
    }

    /** For the agent; zero if nobody waits for parts of the slice. */
    long relay() {
        return relay != null ? relay.handle : 0;
    }

    /** After the slice and its stores. Returns the items' values and exceptions. */
    List<Piece> finish(ResumeBatch batch) {
        if (batch.size() == 0) {
            return List.of();
        }
        if (relay != null) {
            relay.end();
        }
        try {
            if (paysToWait(batch)) {
                waitWhileQuick(batch);
            }
            resumeTogether(batch, Math.min(next.getAndSet(Integer.MAX_VALUE), batch.size()));
        } finally {
            recall();
        }
        if (forerunner != null) {
            forerunner.join();
        }
        return pieces;
    }

    @Override
    public void close() {
        if (relay != null) {
            relay.end();
            recall();
            relay.release();
        }
    }

    private void sendAhead(ResumeBatch whole) {
        Forerunner task = new Forerunner(whole);
        task.fork();
        forerunner = task;
    }

    /** Afterwards no other thread reads the scripts. */
    private void recall() {
        next.set(Integer.MAX_VALUE);
        if (forerunner != null) {
            forerunner.quietlyJoin();
        }
    }

    private boolean paysToWait(ResumeBatch batch) {
        history.cameInParts = batch.cameInParts;
        boolean isCold = history.items < ITEMS_UNTIL_COMPILED;
        history.items += batch.size();
        return isCold && batch.size() >= LEAST_ITEMS_ALONE && batch.size() - next.get() <= MOST_ITEMS_ALONE
                && Crew.parallelism() >= LEAST_PARALLELISM;
    }

    private void waitWhileQuick(ResumeBatch batch) {
        if (forerunner == null) {
            sendAhead(batch);
        }
        long started = System.nanoTime();
        int first = next.get();
        for (long allowed = START_NANOS; !forerunner.isDone(); Thread.onSpinWait()) {
            long elapsed = System.nanoTime() - started;
            if (elapsed > allowed) {
                allowed = Math.min(START_NANOS + NANOS_PER_ITEM * (next.get() - first), MOST_NANOS_ALONE);
                if (elapsed > allowed) return;
            }
        }
    }

    private void resumeTogether(ResumeBatch batch, int first) {
        new Crew() {
            @Override
            protected long[] run(long from, long to) {
                try (Turn turn = new Turn(batch)) {
                    for (int k = first + (int) from; k < first + to; k++) turn.resume(k);
                }
                return null;
            }
        }.runAll(batch.size() - first);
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

    @SuppressWarnings("serial")
    private final class Forerunner extends RecursiveAction {
        /** Null if the items come through the relay. */
        private final ResumeBatch whole;

        Forerunner(ResumeBatch whole) {
            this.whole = whole;
        }

        @Override
        protected void compute() {
            if (whole != null) {
                takeFrom(whole);
                return;
            }
            for (ResumeBatch committed = relay.await(null); committed != null; committed = relay.await(committed)) {
                takeFrom(committed);
            }
        }

        private void takeFrom(ResumeBatch batch) {
            int size = batch.size();
            try (Turn turn = new Turn(batch)) {
                for (int k = next.get(); k < size && next.compareAndSet(k, k + 1); k++) turn.resume(k);
            }
        }
    }

    /** Of one pipeline. Only hints, so races do no harm. */
    static final class History {
        private long items;
        private boolean cameInParts;
    }
}
