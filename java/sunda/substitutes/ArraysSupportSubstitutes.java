package sunda.substitutes;

import jdk.internal.misc.Unsafe;

/** Compares arrays element by element, where the JDK reads them as longs whatever they hold. */
public final class ArraysSupportSubstitutes {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    /** What the caller reads as: no mismatch, and no elements left over. */
    private static final int EQUAL = ~0;

    private ArraysSupportSubstitutes() {
    }

    public static int vectorizedMismatch(Object a, long offsetInA, Object b, long offsetInB, int length, int log2Size) {
        for (int i = 0; i < length; i++) {
            long step = (long) i << log2Size;
            if (bits(a, offsetInA + step, log2Size) != bits(b, offsetInB + step, log2Size)) return i;
        }
        return EQUAL;
    }

    private static long bits(Object array, long offset, int log2Size) {
        return switch (log2Size) {
            case 0 -> array instanceof boolean[] ? (UNSAFE.getBoolean(array, offset) ? 1 : 0) : UNSAFE.getByte(array, offset);
            case 1 -> array instanceof char[] ? (short) UNSAFE.getChar(array, offset) : UNSAFE.getShortUnaligned(array, offset);
            case 2 -> array instanceof float[] ? Float.floatToRawIntBits(UNSAFE.getFloat(array, offset))
                    : UNSAFE.getIntUnaligned(array, offset);
            default -> array instanceof double[] ? Double.doubleToRawLongBits(UNSAFE.getDouble(array, offset))
                    : UNSAFE.getLongUnaligned(array, offset);
        };
    }
}
