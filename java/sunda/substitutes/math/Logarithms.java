package sunda.substitutes.math;

import static java.lang.Math.fma;
import static sunda.substitutes.math.Doubles.FRACTION_BITS;
import static sunda.substitutes.math.Doubles.LN2;
import static sunda.substitutes.math.Doubles.LN2_TAIL;
import static sunda.substitutes.math.Doubles.bits;
import static sunda.substitutes.math.Doubles.lost;
import static sunda.substitutes.math.Doubles.twoTo;

/**
 * Logarithms, from x = 2^n (1 + f) with 1 + f between the square roots of 1/2 and 2, and
 * ln(1 + f) = u + u^3 / 12 + u^5 / 80 + ... with u = f / (1 + f / 2).
 */
public final class Logarithms {
    private static final double LOG10_E = 0x1.bcb7b1526e50ep-2;
    private static final double LOG10_E_TAIL = 0x1.95355baaafad3p-57;
    /** The bits of a number just below the square root of 1/2. Its low word is zero, which saves a GPU a carry. */
    private static final long LEAST_MANTISSA = 0x3FE6A09E00000000L;
    private static final int SUBNORMAL_SHIFT = 54;

    private Logarithms() {
    }

    public static double log(double x) {
        return logarithm(x, false);
    }

    public static double log10(double x) {
        return logarithm(x, true);
    }

    public static double log1p(double x) {
        double sum = 1 + x;
        if (x == 0 || !isPositiveFinite(sum)) {
            return x == 0 ? x : special(sum);
        }
        long bits = normalBits(sum);
        int n = exponent(bits);
        double sumTail = x > 1 ? lost(x, 1, sum) : lost(1, x, sum);
        return series(n, n == 0 ? x : fraction(bits), n == 0 ? 0 : sumTail / sum, false);
    }

    static boolean isPositiveFinite(double x) {
        return x > 0 && x < Double.POSITIVE_INFINITY;
    }

    /** The bits of a positive number, as they would be if the exponent's field could go below zero. */
    static long normalBits(double x) {
        if (x < Double.MIN_NORMAL) {
            return bits(x * twoTo(SUBNORMAL_SHIFT)) - ((long) SUBNORMAL_SHIFT << FRACTION_BITS);
        }
        return bits(x);
    }

    static int exponent(long bits) {
        return (int) (bits - LEAST_MANTISSA >> FRACTION_BITS);
    }

    static double fraction(long bits) {
        return Double.longBitsToDouble(bits - ((long) exponent(bits) << FRACTION_BITS)) - 1;
    }

    /** What {@code u = f * inverse} lacks of f / (1 + f / 2). */
    static double quotientTail(double f, double u, double inverse) {
        return fma(-0.5 * f, u, f - u) * inverse;
    }

    private static double logarithm(double x, boolean decimal) {
        if (!isPositiveFinite(x)) {
            return special(x);
        }
        long bits = normalBits(x);
        // Negative zero is the addend that a compiler may drop.
        return series(exponent(bits), fraction(bits), -0.0, decimal);
    }

    private static double special(double x) {
        return x == 0 ? Double.NEGATIVE_INFINITY : x < 0 ? Double.NaN : x;
    }

    private static double series(double n, double f, double correction, boolean decimal) {
        double inverse = 1 / fma(0.5, f, 1);
        double u = f * inverse;
        double z = u * u;
        double tail = fma(u * z, cubicPart(z), fma(n, LN2_TAIL, quotientTail(f, u, inverse) + correction));
        double head = fma(n, LN2, u);
        tail += fma(n, LN2, -head) + u;
        if (!decimal) {
            return head + tail;
        }
        return fma(head, LOG10_E, fma(tail, LOG10_E, head * LOG10_E_TAIL));
    }

    /** (ln(1 + f) - u) / u^3, where z = u^2. */
    private static double cubicPart(double z) {
        double p = 0x1.2f0b77d2020b7p-18;
        p = fma(p, z, 0x1.39a11f71b5bc7p-16);
        p = fma(p, z, 0x1.7466450147ba4p-14);
        p = fma(p, z, 0x1.c71c51eae4532p-12);
        p = fma(p, z, 0x1.2492494218558p-9);
        p = fma(p, z, 0x1.999999997fabap-7);
        p = fma(p, z, 0x1.5555555555593p-4);
        return p;
    }
}
