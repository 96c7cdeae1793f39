package java.util.stream;

import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import sunda.runtime.Pools;

/**
 * The arrays in which one piece of work leaves its values for the JVM. The stock stream holds only a value for each thread, so what
 * waits here is a small part of the heap.
 */
final class SundaRoom {
    private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();
    private static final long MOST_VALUES = Math.max(1 << 12, Math.min(HEAP_BYTES >> 9, 1 << 24));
    private static final long MOST_ITEMS = 1 << 30;
    static final long MOST_OBJECT_BYTES = HEAP_BYTES >> 5;
    /** Clearing and pinning a new array would take longer than filling it. These take no room that the program needs. */
    private static final List<WeakReference<Object>> SPARE = new ArrayList<>();
    private static final int MOST_SPARE = 256;

    /** The number of items. */
    final int length;
    /** As {@link sunda.runtime.Work#shareOfRoom}. */
    final double share;
    /** Otherwise its columns have one place, and are only for the compiler to look at. */
    final boolean hasColumns;
    private final List<Object> arrays = new ArrayList<>(4);

    private SundaRoom(long length, double share, boolean hasColumns) {
        this.length = (int) length;
        this.share = share;
        this.hasColumns = hasColumns;
    }

    /** For some of so many items, which store nothing here. */
    static SundaRoom none(long items) {
        return new SundaRoom(Math.min(items, MOST_ITEMS), 1, false);
    }

    /** For some of so many items, whose values are delivered before any others are made. */
    static SundaRoom whole(long items) {
        return new SundaRoom(Math.min(items, MOST_VALUES), 1, true);
    }

    /** For some of so many items. Where leaves are long, there are several buffers at a time, each for one leaf and one thread. */
    static SundaRoom of(SundaTerminal terminal, long items) {
        int threads = Pools.threads();
        long leafItems = terminal.source.size / terminal.leaves.count();
        int buffers = leafItems > MOST_VALUES / threads ? threads : 1;
        return new SundaRoom(Math.min(items, Math.max(1, MOST_VALUES / buffers)), 1.0 / buffers, true);
    }

    /** An array with a place for each item. Booleans are false and references null, and they must be left so; numbers are anything. */
    <A> A column(Class<A> type) {
        Object spare = hasColumns && length > 1 ? takeSpare(type, length) : null;
        Object array = spare != null ? spare : Array.newInstance(type.getComponentType(), hasColumns ? length : 1);
        if (hasColumns) {
            arrays.add(array);
        }
        return type.cast(array);
    }

    /** All values have been delivered. */
    void release() {
        synchronized (SPARE) {
            for (Object array : arrays) {
                SPARE.add(new WeakReference<>(array));
            }
            SPARE.subList(0, Math.max(0, SPARE.size() - MOST_SPARE)).clear();
        }
    }

    /** The shortest that is long enough. */
    private static Object takeSpare(Class<?> type, int length) {
        synchronized (SPARE) {
            Object best = null;
            WeakReference<Object> chosen = null;
            for (int k = SPARE.size() - 1; k >= 0 && (best == null || Array.getLength(best) > length); k--) {
                Object array = SPARE.get(k).get();
                if (array == null) {
                    SPARE.remove(k);
                } else if (array.getClass() == type && Array.getLength(array) >= length
                        && (best == null || Array.getLength(array) < Array.getLength(best))) {
                    best = array;
                    chosen = SPARE.get(k);
                }
            }
            SPARE.remove(chosen);
            return best;
        }
    }
}
