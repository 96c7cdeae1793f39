package sunda.runtime;

import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import jdk.internal.misc.InnocuousThread;

/**
 * Large arrays of one type and length, allocated ahead by other threads once the program has asked for two. HotSpot has no way
 * to allocate a large array without clearing it, so the only way to save that time is to spend it beside an earlier call. A spare
 * is an ordinary new array that is handed out once, and is held weakly: it takes no room that the program needs.
 */
final class SpareResults {
    private static final int MOST_SHAPES = 4;
    private static final int MOST_AHEAD = Math.min(5, Runtime.getRuntime().availableProcessors() / 3);
    /** With calls this many allocations apart, one spare is always ready in time, though it has only one thread. */
    private static final int LEISURE = 8;
    /** A shape's spares take at most this fraction of the heap's free room, so that making them never exhausts it. */
    private static final int ROOM_SHARE = 8;

    /** The shapes that were asked for last, the latest first. */
    private static final Deque<SpareResults> SHAPES = new ArrayDeque<>();

    private final Class<?> element;
    private final int length;
    private final long bytes;
    private final Deque<Spare> spares = new ArrayDeque<>();
    private volatile long allocationNanos;
    private long lastTaken;
    private boolean isRepeated;
    private long needed;

    private SpareResults(Class<?> element, int length, long bytes) {
        this.element = element;
        this.length = length;
        this.bytes = bytes;
    }

    static synchronized SpareResults of(Class<?> element, int length, long bytes) {
        SpareResults shape = new SpareResults(element, length, bytes);
        for (SpareResults known : SHAPES) {
            if (known.element == element && known.length == length) {
                shape = known;
            }
        }
        SHAPES.remove(shape);
        SHAPES.addFirst(shape);
        if (SHAPES.size() > MOST_SHAPES) {
            SHAPES.removeLast();
        }
        return shape;
    }

    Object take() {
        long asked = System.nanoTime();
        Spare spare = next();
        Object array = spare != null ? spare.await() : null;
        if (array == null) {
            long started = System.nanoTime();
            array = Results.allocateNow(element, length, bytes);
            allocationNanos = System.nanoTime() - started;
        }
        reorder(asked);
        return array;
    }

    private synchronized Spare next() {
        while (!spares.isEmpty() && spares.peek().isCollected()) {
            spares.remove();
        }
        return spares.poll();
    }

    /** Keeps several under way if calls follow each other closely, and otherwise one. */
    private synchronized void reorder(long asked) {
        if (isRepeated) {
            needed = Math.min(asked - lastTaken < LEISURE * allocationNanos ? MOST_AHEAD : Math.max(needed - 1, 1), MOST_AHEAD);
        }
        isRepeated = true;
        lastTaken = System.nanoTime();
        Runtime runtime = Runtime.getRuntime();
        long room = runtime.maxMemory() - runtime.totalMemory() + runtime.freeMemory();
        long wanted = Math.min(needed, room / ROOM_SHARE / bytes);
        while (spares.size() < wanted) {
            Spare spare = new Spare();
            try {
                Makers.POOL.execute(spare);
            } catch (OutOfMemoryError noThread) {
                // The stock stream would have needed none, so the caller allocates for itself.
                break;
            }
            spares.add(spare);
        }
    }

    private final class Spare implements Runnable {
        private final Semaphore made = new Semaphore(0);
        private volatile Reference<Object> array;

        @Override
        public void run() {
            try {
                long started = System.nanoTime();
                array = new WeakReference<>(Results.allocateAhead(element, length, bytes));
                allocationNanos = System.nanoTime() - started;
            } catch (OutOfMemoryError noRoom) {
                // If the program does ask for it, it meets the error on its own thread.
                array = null;
            } finally {
                made.release();
            }
        }

        boolean isCollected() {
            return array != null && array.refersTo(null);
        }

        /** Null if there was no room for it, or the collector has taken it. */
        Object await() {
            made.acquireUninterruptibly();
            return array != null ? array.get() : null;
        }
    }

    private static final class Makers implements ThreadFactory {
        static final Executor POOL = pool();

        private static Executor pool() {
            ThreadPoolExecutor pool = new ThreadPoolExecutor(MOST_AHEAD, MOST_AHEAD, 5, TimeUnit.SECONDS, new LinkedBlockingQueue<>(),
                    new Makers());
            pool.allowCoreThreadTimeOut(true);
            return pool;
        }

        @Override
        public Thread newThread(Runnable work) {
            Thread thread = InnocuousThread.newSystemThread("Sunda allocator", work, Thread.NORM_PRIORITY);
            thread.setDaemon(true);
            return thread;
        }
    }
}
