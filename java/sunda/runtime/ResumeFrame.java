package sunda.runtime;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.Hidden;

/**
 * One frame of a resumed item. Frames run nested, as the original methods did: each continuation calls the next from
 * where its own handlers cover the call. So a stack trace needs no repair, provided that this class stays out of it.
 */
final class ResumeFrame implements Runnable {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();

    private final ResumePoint point;
    private final Runnable continuation;
    private final ResumeFrame caller;

    ResumeFrame(ResumePoint point, ResumeFrame caller) {
        this.point = point;
        this.caller = caller;
        continuation = point.newContinuation();
        if (caller != null) UNSAFE.putReference(caller.continuation, caller.point.calleeOffset, this);
    }

    /** @param slot a local's, or ~n for the nth on the stack */
    void set(int slot, Object value) {
        long offset = point.offsetOf(slot, ResumePoint.REFERENCE);
        if (offset != ResumePoint.UNUSED) UNSAFE.putReference(continuation, offset, value);
    }

    void set(int slot, int type, long bits) {
        long offset = point.offsetOf(slot, type);
        if (offset == ResumePoint.UNUSED) return;
        if (ResumePoint.isWide(type)) {
            UNSAFE.putLong(continuation, offset, bits);
        } else {
            UNSAFE.putInt(continuation, offset, (int) bits);
        }
    }

    @Hidden
    @Override
    public void run() {
        try {
            continuation.run();
        } catch (NullPointerException e) {
            point.accept(e);
            throw e;
        }
        if (caller != null && caller.point.calleeSlot != ResumePoint.NO_SLOT) returnToCaller();
    }

    private void returnToCaller() {
        int slot = caller.point.calleeSlot;
        if (point.resultType == ResumePoint.REFERENCE) {
            caller.set(slot, UNSAFE.getReference(continuation, point.resultOffset));
        } else if (ResumePoint.isWide(point.resultType)) {
            caller.set(slot, point.resultType, UNSAFE.getLong(continuation, point.resultOffset));
        } else {
            caller.set(slot, point.resultType, UNSAFE.getInt(continuation, point.resultOffset));
        }
    }

    /** The agent compares these two to find HotSpot's mark on hidden methods. */
    static final class Probes {
        private Probes() {}

        @Hidden
        @Marked
        static void hidden() {}

        @Marked
        static void shown() {}

        /** Gives both methods annotations, since having any is a mark too. */
        @Retention(RetentionPolicy.RUNTIME)
        private @interface Marked {}
    }
}
