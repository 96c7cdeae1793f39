package sunda.runtime;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.Map;
import jdk.internal.misc.Unsafe;

/** Rebuilds items' objects, makes their stores and fills their frames. native/resume/script.h defines the steps. */
final class ResumeScript {
    private static final int END = 0;
    private static final int NEW = 1;
    private static final int NEW_ARRAY = 2;
    private static final int SELECT = 3;
    private static final int PUT = 4;
    private static final int PUT_REFERENCE = 5;
    private static final int COPY = 6;
    private static final int FRAME = 7;
    private static final int SLOT = 8;
    private static final int STORE = 9;
    private static final int THREAD_LOCAL = 10;
    private static final int CALL = 11;
    private static final int STEP_BITS = 4;
    private static final int STEP_MASK = (1 << STEP_BITS) - 1;
    private static final int USUAL_INTS_OF_ITEM = 16;
    private static final int SLOT_BYTES = 4 * Integer.BYTES;

    // The native Script::Resumed.
    private static final long RESUMED_BYTES = 16;
    private static final long START_OFFSET = 8;
    private static final int RESTART = -1;

    private static final Object[] NO_OBJECTS = {};
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();

    private final long steps;
    private final int finishedEnd;
    private final long resumed;
    private final Object[] references;
    private final Class<?>[] classes;
    private final Class<?>[] owners;
    private final long[] methods;
    private final int[] positions;
    private final ResumePoint[] points;

    /**
     * Called by the agent, with the members of a native Script. {@code steps} and {@code resumed} are addresses; the last
     * three arrays describe the frames' points, as {@link ResumePoint#at} takes them.
     */
    ResumeScript(long steps, int finishedEnd, long resumed, Object[] references, Class<?>[] classes, Class<?>[] owners,
            long[] methods, int[] positions) {
        this.steps = steps;
        this.finishedEnd = finishedEnd;
        this.resumed = resumed;
        this.references = references;
        this.classes = classes;
        this.owners = owners;
        this.methods = methods;
        this.positions = positions;
        this.points = new ResumePoint[methods.length];
    }

    /** A loop over the items that lack only their stores. It is over once it has thrown. */
    WarmUp.Loop stores() {
        return new WarmUp.Loop() {
            private final Reader reader = new Reader(0);
            private boolean isInItem;

            @Override
            public boolean runBatch() {
                if (isInItem) return false;
                isInItem = true;
                int end = Math.min(finishedEnd, reader.at + WarmUp.BATCH * USUAL_INTS_OF_ITEM);
                while (reader.at < end) reader.runItem();
                isInItem = false;
                return reader.at < finishedEnd;
            }
        };
    }

    long item(int k) {
        return UNSAFE.getLong(resumed + k * RESUMED_BYTES);
    }

    /** Whether the item has had effects, so that it must be finished even if its value is no longer needed. */
    boolean hasBegun(int k) {
        return start(k) != RESTART;
    }

    /** Runs the rest of the item on this thread, and throws what it throws. Any threads may finish different items. */
    void finish(int k, Work work) {
        int start = start(k);
        if (start != RESTART) {
            Reader reader = new Reader(start);
            try {
                ResumeFrame outermost = reader.runItem();
                if (outermost != null) outermost.run();
            } finally {
                reader.restoreThreadLocals();
            }
        } else {
            work.item(item(k));
        }
    }

    private int start(int k) {
        return UNSAFE.getInt(resumed + k * RESUMED_BYTES + START_OFFSET);
    }

    private ResumePoint point(int index) {
        ResumePoint point = points[index];
        if (point == null) {
            point = ResumePoint.at(owners[index], methods[index], positions[index]);
            points[index] = point;
        }
        return point;
    }

    private final class Reader {
        private int at;
        private Object[] objects = NO_OBJECTS;
        /** The thread's own values, in place of which it has the item's copies. Null if there are none. */
        private Map<ThreadLocal<Object>, Object> replaced;

        Reader(int start) {
            at = start;
        }

        /** Gives the item's outermost frame, if it has frames. */
        ResumeFrame runItem() {
            int made = 0;
            Object holder = null;
            while (true) {
                int instruction = next();
                int operand = instruction >> STEP_BITS;
                switch (instruction & STEP_MASK) {
                    case NEW -> keep(made++, allocate(classes[operand]));
                    case NEW_ARRAY -> keep(made++, Array.newInstance(classes[operand].getComponentType(), next()));
                    case SELECT -> holder = object(operand);
                    case PUT -> put(holder, operand, next(), operand == Long.BYTES ? nextLong() : next());
                    case STORE -> {
                        UNSAFE.storeFence();
                        put(holder, operand, nextLong(), nextLong());
                    }
                    // A release, as at the end of a constructor, for threads that find a new object through a race.
                    case PUT_REFERENCE -> UNSAFE.putReferenceRelease(holder, nextLong(), object(operand));
                    case COPY -> copy(holder, operand, next());
                    case THREAD_LOCAL -> replace(object(operand), object(next()));
                    case CALL -> ((DeferredCall) object(operand)).make();
                    case FRAME -> {
                        at--;
                        return readFrames();
                    }
                    case END -> {
                        return null;
                    }
                    default -> throw new InternalError("Sunda: unknown step " + instruction);
                }
            }
        }

        @SuppressWarnings("unchecked")
        private void replace(Object key, Object value) {
            ThreadLocal<Object> local = (ThreadLocal<Object>) key;
            if (replaced == null) replaced = new IdentityHashMap<>();
            replaced.putIfAbsent(local, local.get());
            local.set(value);
        }

        void restoreThreadLocals() {
            if (replaced == null) return;
            for (Map.Entry<ThreadLocal<Object>, Object> entry : replaced.entrySet()) entry.getKey().set(entry.getValue());
        }

        /** This runs a few times for each item, mostly before the JIT has optimised it, when every call costs. */
        private ResumeFrame readFrames() {
            ResumeFrame outermost = null;
            ResumeFrame frame = null;
            boolean isLeftOut = false;
            long address = address();
            for (int instruction; (instruction = UNSAFE.getInt(null, address)) != END;) {
                int operand = instruction >> STEP_BITS;
                if ((instruction & STEP_MASK) == SLOT) {
                    if (!isLeftOut) readSlot(frame, operand, address);
                    address += SLOT_BYTES;
                    continue;
                }
                ResumePoint point = point(operand);
                isLeftOut = point == ResumePoint.PASSES_ON;
                if (!isLeftOut) frame = new ResumeFrame(point, frame);
                if (outermost == null) outermost = frame;
                address += Integer.BYTES;
            }
            return outermost;
        }

        private void readSlot(ResumeFrame frame, int slot, long address) {
            int type = UNSAFE.getInt(null, address + Integer.BYTES);
            long value = UNSAFE.getLong(null, address + 2 * Integer.BYTES);
            if (type == ResumePoint.REFERENCE) {
                frame.set(slot, object((int) value));
            } else {
                frame.set(slot, type, value);
            }
        }

        private long address() {
            return steps + (long) at * Integer.BYTES;
        }

        private int next() {
            return UNSAFE.getInt(null, steps + (long) at++ * Integer.BYTES);
        }

        private long nextLong() {
            return Integer.toUnsignedLong(next()) | (long) next() << Integer.SIZE;
        }

        private Object object(int name) {
            return name >= 0 ? references[name] : objects[~name];
        }

        private Object allocate(Class<?> type) {
            try {
                return UNSAFE.allocateInstance(type);
            } catch (InstantiationException e) {
                throw new InternalError("Sunda cannot rebuild an object of " + type, e);
            }
        }

        private void keep(int index, Object object) {
            if (index == objects.length) objects = Arrays.copyOf(objects, 2 * index + 8);
            objects[index] = object;
        }

        private void put(Object holder, int size, long offset, long value) {
            switch (size) {
                case Byte.BYTES -> UNSAFE.putByte(holder, offset, (byte) value);
                case Short.BYTES -> UNSAFE.putShort(holder, offset, (short) value);
                case Integer.BYTES -> UNSAFE.putInt(holder, offset, (int) value);
                default -> UNSAFE.putLong(holder, offset, value);
            }
        }

        private void copy(Object array, int offset, int bytes) {
            UNSAFE.copyMemory(null, address(), array, offset, bytes);
            at += (bytes + Integer.BYTES - 1) / Integer.BYTES;
        }
    }
}
