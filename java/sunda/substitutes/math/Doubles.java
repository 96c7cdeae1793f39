package sunda.substitutes.math;

/** Exact operations on doubles, which the elementary functions share. */
public final class Doubles {
    /** Adding this rounds a small number to an integer, and leaves that integer in the low bits of the sum. */
    static final double ROUNDER = 0x1.8p52;
    static final int FRACTION_BITS = 52;
    static final double LN2 = 0x1.62e42fefa39efp-1;
    static final double LN2_TAIL = 0x1.abc9e3b39803fp-56;
    static final double HALF_PI = 0x1.921fb54442d18p+0;
    static final double HALF_PI_TAIL = 0x1.1a62633145c07p-54;

    private Doubles() {
    }

    public static long bits(double x) {
        return Double.doubleToRawLongBits(x);
    }

    /** For the exponents of normal numbers. */
    static double twoTo(int exponent) {
        return Double.longBitsToDouble((long) (exponent + Double.MAX_EXPONENT) << FRACTION_BITS);
    }

    /** Negates {@code x} if the sign bit of {@code sign} is set. */
    public static double flip(double x, long sign) {
        return Double.longBitsToDouble(bits(x) ^ sign & Long.MIN_VALUE);
    }

    /** What rounding took from {@code sum = big + small}. Exact if {@code big} is a multiple of the other's ulp. */
    static double lost(double big, double small, double sum) {
        return big - sum + small;
    }
}
