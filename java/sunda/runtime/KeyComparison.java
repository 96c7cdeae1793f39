package sunda.runtime;

/**
 * A comparator or operator that goes only by how a key of each operand compares, as native/bytecode/key_comparison.h finds it. A kernel
 * gets a value's key by calling {@link #watch}, then the function with that value twice, and then {@link #rank}.
 */
public final class KeyComparison {
    private static final int FLOATING = 1;
    private static final int TOTAL = 2;
    private static final ClassValue<KeyComparison> FORMS = new ClassValue<>() {
        @Override
        protected KeyComparison computeValue(Class<?> function) {
            long[] found = read(function);
            return found == null ? null : new KeyComparison(found);
        }
    };

    /** If the left key is less, equal and greater: a comparator's sign, or -1 if an operator returns its left operand and else 1. */
    public final int ifLess;
    public final int ifEqual;
    public final int ifGreater;
    private final int kind;

    private KeyComparison(long[] found) {
        kind = (int) found[0];
        ifLess = (int) found[1];
        ifEqual = (int) found[2];
        ifGreater = (int) found[3];
    }

    /** Null if the function has another form. */
    public static KeyComparison of(Object function) {
        return FORMS.get(function.getClass());
    }

    /** Longs in the order of {@link Double#compare}. */
    public static long rankOf(double key) {
        long bits = Double.doubleToLongBits(key);
        return bits ^ bits >> 63 >>> 1;
    }

    /** Whether {@link #rank} never throws. */
    public boolean ordersAllKeys() {
        return kind != FLOATING;
    }

    /** An intrinsic. */
    public static void watch(Object function) {
        throw new UnsupportedOperationException("only a kernel can");
    }

    /** A long in the order of the keys. It throws, and so the item exits, for a NaN that has no order. */
    public long rank() {
        long key = key();
        double real = Double.longBitsToDouble(key);
        if (kind == FLOATING && Double.isNaN(real)) {
            throw new ArithmeticException("a key without an order");
        }
        return kind == TOTAL ? rankOf(real) : kind == FLOATING ? rankOf(real + 0.0) : key;
    }

    /** An intrinsic: an integer, or the bits of a double. */
    private static long key() {
        throw new UnsupportedOperationException("only a kernel can");
    }

    /** The kind and the three outcomes, or null. */
    private static native long[] read(Class<?> function);
}
