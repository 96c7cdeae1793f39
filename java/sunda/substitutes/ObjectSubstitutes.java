package sunda.substitutes;

import jdk.internal.misc.Unsafe;

/** Identity hash codes, read from the header. Only the JVM can give an object its first, or look behind a lock. */
public final class ObjectSubstitutes {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long MARK_WORD = 0;
    private static final long LOCK_BITS = 0b111;
    private static final long UNLOCKED = 0b001;
    /** Differs between JDKs. Negative if the hash code is not where it is expected. */
    private static final int SHIFT = findShift();

    private ObjectSubstitutes() {
    }

    public static int hashCode(Object object) {
        int hash = knownHash(object);
        return hash != 0 ? hash : System.identityHashCode(object);
    }

    /** Zero if the header does not tell. */
    static int knownHash(Object object) {
        long mark = UNSAFE.getLong(object, MARK_WORD);
        return SHIFT >= 0 && (mark & LOCK_BITS) == UNLOCKED ? hashIn(mark, SHIFT) : 0;
    }

    private static int hashIn(long mark, int shift) {
        return (int) (mark >>> shift) & Integer.MAX_VALUE;
    }

    private static int findShift() {
        Object probe = new Object();
        int hash = probe.hashCode();
        int shift = Integer.SIZE;
        while (shift >= 0 && hashIn(UNSAFE.getLong(probe, MARK_WORD), shift) != hash) shift--;
        return shift;
    }
}
