package sunda.runtime;

import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import jdk.internal.misc.Unsafe;

/** The continuation class for one bytecode of one method; native/resume/continuation.h describes such classes. */
final class ResumePoint implements Consumer<Throwable> {
    // The values of the native Type.
    static final int VOID = 0;
    static final int LONG = 6;
    static final int DOUBLE = 8;
    static final int REFERENCE = 9;

    static final long UNUSED = -1;
    static final int NO_SLOT = -1;

    private static final Unsafe UNSAFE = Unsafe.getUnsafe();

    /** Stands for every frame that no stack trace would show, and that would only pass on what its callee gives. */
    static final ResumePoint PASSES_ON = new ResumePoint();

    /** Held by the method's class alone, so they are unloaded with it. */
    private static final ClassValue<Map<Object, ResumePoint>> POINTS = new ClassValue<>() {
        @Override
        protected Map<Object, ResumePoint> computeValue(Class<?> owner) {
            return new ConcurrentHashMap<>();
        }
    };

    final long calleeOffset;
    final int calleeSlot;
    final long resultOffset;
    final int resultType;

    private final Class<?> type;
    private final ResumeOrigin origin;
    private final byte[] slotTypes;
    private final long[] slotOffsets;
    private final int locals;

    private ResumePoint() {
        this(null, null, new byte[0], 0, false, NO_SLOT, VOID);
    }

    /** Called by the agent. */
    ResumePoint(Class<?> type, ResumeOrigin origin, byte[] slotTypes, int locals, boolean calling, int calleeSlot, int resultType) {
        this.type = type;
        this.origin = origin;
        this.slotTypes = slotTypes;
        this.locals = locals;
        this.calleeSlot = calleeSlot;
        this.resultType = resultType;
        calleeOffset = calling ? UNSAFE.objectFieldOffset(type, "callee") : UNUSED;
        resultOffset = resultType != VOID ? UNSAFE.objectFieldOffset(type, "result") : UNUSED;
        slotOffsets = new long[slotTypes.length];
        for (int slot = 0; slot < slotTypes.length; slot++) {
            slotOffsets[slot] = slotTypes[slot] != VOID ? UNSAFE.objectFieldOffset(type, "slot" + slot) : UNUSED;
        }
    }

    /**
     * @param method the address of the native Method, which is another one after a redefinition
     * @param position the bytecode to run, or ~n for a frame that is inside the call at n
     */
    static ResumePoint at(Class<?> owner, long method, int position) {
        Map<Object, ResumePoint> points = POINTS.get(owner);
        Object key = Map.entry(method, position);
        ResumePoint point = points.get(key);
        if (point != null) return point;
        synchronized (points) {
            point = points.get(key);
            if (point == null) {
                point = Objects.requireNonNullElse(define(method, position < 0 ? ~position : position, position < 0), PASSES_ON);
                points.put(key, point);
            }
            return point;
        }
    }

    /** Null for {@link #PASSES_ON}. Throws an InternalError that names the method and the cause. */
    private static native ResumePoint define(long method, int bci, boolean calling);

    /** The address of the native Method, or zero if there is none or it cannot be resumed. */
    static native long find(Class<?> owner, String name, String descriptor);

    static boolean isWide(int type) {
        return type == LONG || type == DOUBLE;
    }

    Runnable newContinuation() {
        try {
            return (Runnable) UNSAFE.allocateInstance(type);
        } catch (InstantiationException e) {
            throw new InternalError("Sunda cannot make a frame of " + type, e);
        }
    }

    /** Where a value belongs, or {@link #UNUSED}. A slot of ~n is the nth on the stack. */
    long offsetOf(int slot, int valueType) {
        int index = slot < 0 ? locals + ~slot : slot;
        if (index < slotTypes.length && slotTypes[index] == VOID) return UNUSED;
        if (index >= slotTypes.length || slotTypes[index] != valueType) {
            throw new InternalError("Sunda cannot resume " + origin + ": a value of the wrong type for slot " + index);
        }
        return slotOffsets[index];
    }

    /** Sees an exception that is about to be caught in the continuation, or to leave it. */
    @Override
    public void accept(Throwable thrown) {
        if (thrown instanceof NullPointerException) origin.reassign(thrown, type);
    }
}
