package java.util.stream;

import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.Map;
import sunda.runtime.Leaf;
import sunda.runtime.Pools;
import sunda.runtime.Work;

/**
 * The output for any terminal operation: a device stores the items' values, and the JVM gives each leaf's to its sink in order. The
 * stock stream holds only a value for each thread, so what waits here is a small part of the heap.
 */
class SundaBuffer implements SundaOutput {
    private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();
    private static final long MOST_VALUES = Math.max(1 << 12, Math.min(HEAP_BYTES >> 9, 1 << 24));
    private static final long MOST_OBJECT_BYTES = HEAP_BYTES >> 5;
    /** Clearing and pinning a new buffer would take longer than filling it. These take no room that the program needs. */
    private static final Map<StreamShape, Deque<WeakReference<SundaStore>>> SPARE = new EnumMap<>(StreamShape.class);

    static {
        for (StreamShape shape : StreamShape.values()) {
            SPARE.put(shape, new ArrayDeque<>());
        }
    }

    private final StreamShape shape;
    private final boolean filters;
    /** The terminal operation, if it may do anything with the values. Otherwise null. */
    private final TerminalOp<?, ?> inspector;

    /** For values that no function of the program is given. */
    SundaBuffer(StreamShape shape, boolean filters) {
        this(shape, filters, null);
    }

    SundaBuffer(StreamShape shape, boolean filters, TerminalOp<?, ?> inspector) {
        this.shape = shape;
        this.filters = filters;
        this.inspector = inspector;
    }

    /** The last sink of the items' chain. */
    Sink<?> before(SundaStore store) {
        return store;
    }

    /** The sink to which the stored values go. */
    Sink<Object> before(Sink<Object> leafSink) {
        return leafSink;
    }

    /** Where leaves are long, there are several buffers at a time, each for one leaf and one thread. */
    @Override
    public final Work work(SundaTerminal terminal, long from, long to) {
        int threads = Pools.threads();
        long leafItems = terminal.source.size / terminal.leaves.count();
        int buffers = leafItems > MOST_VALUES / threads ? threads : 1;
        int length = (int) Math.min(to - from, Math.max(1, MOST_VALUES / buffers));
        return new Storing(terminal, from, from + length, storeFor(length), 1.0 / buffers);
    }

    @Override
    public final Work sample(SundaTerminal terminal) {
        return new Storing(terminal, 0, 1, newStore(1), 1);
    }

    private boolean inspectsObjects() {
        return inspector != null && shape == StreamShape.REFERENCE;
    }

    private SundaStore storeFor(int length) {
        WeakReference<SundaStore> spare;
        synchronized (SPARE) {
            spare = SPARE.get(shape).pollLast();
        }
        SundaStore store = spare != null ? spare.get() : null;
        return store != null && store.fits(length, filters) ? store : newStore(length);
    }

    private SundaStore newStore(int length) {
        return SundaStore.of(SundaStore.allocate(shape, length), filters ? new boolean[length] : null);
    }

    private final class Storing extends SundaWork {
        private final SundaTerminal terminal;
        private final SundaStore store;
        private final double shareOfRoom;

        Storing(SundaTerminal terminal, long from, long to, SundaStore store, double shareOfRoom) {
            super(Output.BUFFER, terminal, from, to, before(store), inspector);
            this.terminal = terminal;
            this.store = store;
            this.shareOfRoom = shareOfRoom;
        }

        @Override
        public void deliver(Leaf leaf, long from, long to) {
            store.deliver((int) (from - offset), (int) (to - offset), before(terminal.sinkOf(leaf)));
        }

        @Override
        public boolean deliversQuickly() {
            return inspector == null;
        }

        @Override
        public long mostObjectBytes() {
            return inspectsObjects() ? MOST_OBJECT_BYTES : Long.MAX_VALUE;
        }

        @Override
        public double shareOfRoom() {
            return shareOfRoom;
        }

        @Override
        public void release() {
            synchronized (SPARE) {
                SPARE.get(shape).add(new WeakReference<>(store));
            }
        }
    }
}
