package sunda.substitutes;

import java.math.BigDecimal;
import java.math.BigInteger;
import jdk.internal.misc.Unsafe;

/** Does without two caches of the JDK's, so that comparing and rounding write nothing and read nothing volatile. */
public final class BigDecimalSubstitutes {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long PRECISION = UNSAFE.objectFieldOffset(BigDecimal.class, "precision");
    private static final long COMPACT = UNSAFE.objectFieldOffset(BigDecimal.class, "intCompact");
    private static final long UNSCALED = UNSAFE.objectFieldOffset(BigDecimal.class, "intVal");
    /** In place of the compact value, if there is none. */
    private static final long INFLATED = Long.MIN_VALUE;
    private static final double DIGITS_FOR_A_BIT = 0.30102999566398120;
    private static final long[] POWERS = new long[19];

    static {
        POWERS[0] = 1;
        for (int k = 1; k < POWERS.length; k++) POWERS[k] = 10 * POWERS[k - 1];
    }

    private BigDecimalSubstitutes() {
    }

    public static int precision(BigDecimal number) {
        int known = UNSAFE.getInt(number, PRECISION);
        long compact = UNSAFE.getLong(number, COMPACT);
        if (known != 0) return known;
        if (compact == INFLATED) return digitsOf((BigInteger) UNSAFE.getReference(number, UNSCALED));
        long size = Math.abs(compact) | 1;
        int least = (int) ((Long.SIZE - Long.numberOfLeadingZeros(size)) * DIGITS_FOR_A_BIT);
        return size >= POWERS[least] ? least + 1 : least;
    }

    private static int digitsOf(BigInteger number) {
        BigInteger size = number.abs();
        int least = (int) (size.bitLength() * DIGITS_FOR_A_BIT);
        return size.compareTo(bigTenToThe(least)) >= 0 ? least + 1 : least;
    }

    public static BigInteger bigTenToThe(int exponent) {
        return exponent < 0 ? BigInteger.ZERO : BigInteger.TEN.pow(exponent);
    }
}
