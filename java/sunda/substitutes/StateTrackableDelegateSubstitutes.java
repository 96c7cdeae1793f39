package sunda.substitutes;

import jdk.internal.misc.Unsafe;

/** Each store to an image drops its cached copies by storing a null. Here that is left out when there are none. */
public final class StateTrackableDelegateSubstitutes {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long TRACKER = trackerOffset();

    private StateTrackableDelegateSubstitutes() {
    }

    public static void markDirty(Object delegate) {
        if (UNSAFE.getReference(delegate, TRACKER) != null) UNSAFE.putReference(delegate, TRACKER, null);
    }

    private static long trackerOffset() {
        try {
            return UNSAFE.objectFieldOffset(Class.forName("sun.java2d.StateTrackableDelegate"), "theTracker");
        } catch (ClassNotFoundException e) {
            throw new IllegalStateException(e);
        }
    }
}
