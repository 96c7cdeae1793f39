package sunda.substitutes.math;

import static java.lang.Math.abs;
import static java.lang.Math.fma;
import static sunda.substitutes.math.Doubles.FRACTION_BITS;
import static sunda.substitutes.math.Doubles.LN2;
import static sunda.substitutes.math.Doubles.LN2_TAIL;
import static sunda.substitutes.math.Doubles.ROUNDER;
import static sunda.substitutes.math.Doubles.bits;
import static sunda.substitutes.math.Doubles.flip;
import static sunda.substitutes.math.Doubles.lost;
import static sunda.substitutes.math.Doubles.twoTo;

/** The exponential and hyperbolic functions, from e^x = 2^n e^r with |r| at most ln 2 / 2. */
public final class Exponentials {
    private static final double LOG2_E = 0x1.71547652b82fep+0;
    /** Up to here, e^x and e^-x are normal numbers. */
    private static final double NORMAL_RANGE = 708;
    /** From here on, even e^x / 2 overflows and e^-x vanishes. */
    private static final double FINITE_RANGE = 750;
    /** From here on, e^-x is lost beside 1. */
    private static final double SATURATION = 40;

    private Exponentials() {
    }

    public static double exp(double x) {
        return scaledExp(x, 0);
    }

    /** e^(x + tail), for a tail below the last bit of x. */
    static double exp(double x, double tail) {
        double rounded = fma(x, LOG2_E, ROUNDER);
        // The tail must have its say in n: the seams between the pieces then lie at the same r for every n.
        rounded = fma(reduce(x, tail, rounded - ROUNDER), LOG2_E, rounded);
        return scale(x, nearZero(reduce(x, tail, rounded - ROUNDER)), (int) bits(rounded));
    }

    public static double expm1(double x) {
        if (x == 0 || !(x < NORMAL_RANGE)) {
            return x == 0 ? x : exp(x);
        }
        return moderateExpm1(x < -SATURATION ? -SATURATION : x);
    }

    public static double sinh(double x) {
        double size = abs(x);
        if (!(size < NORMAL_RANGE)) {
            return flip(scaledExp(size, -1), bits(x));
        }
        double rise = moderateExpm1(size);
        double fall = rise / (rise + 1);
        return flip(rise < 1 ? fma(-0.5 * rise, fall, rise) : 0.5 * (rise + fall), bits(x));
    }

    public static double cosh(double x) {
        double half = scaledExp(abs(x), -1);
        double sum = half + 0.25 / half;
        return sum < 1 ? 1 : sum;
    }

    public static double tanh(double x) {
        double rise = moderateExpm1(abs(x) > SATURATION ? SATURATION : 2 * abs(x));
        double sum = rise + 2;
        double sumTail = rise > 2 ? lost(rise, 2, sum) : lost(2, rise, sum);
        double inverse = 1 / sum;
        double quotient = rise * inverse;
        double remainder = fma(-quotient, sumTail, fma(-quotient, sum, rise));
        return flip(fma(remainder, inverse, quotient), bits(x));
    }

    private static double scaledExp(double x, int exponent) {
        double rounded = fma(x, LOG2_E, ROUNDER);
        double n = rounded - ROUNDER;
        return scale(x, nearZero(fma(-n, LN2_TAIL, fma(-n, LN2, x))), (int) bits(rounded) + exponent);
    }

    private static double reduce(double x, double tail, double n) {
        return fma(-n, LN2, x) + fma(-n, LN2_TAIL, tail);
    }

    private static double nearZero(double r) {
        double head = 1 + r;
        return head + fma(r * r, fma(cubicPart(r), r, 0.5), lost(1, r, head));
    }

    private static double scale(double x, double value, int exponent) {
        if (abs(x) < NORMAL_RANGE) {
            return Double.longBitsToDouble(bits(value) + ((long) exponent << FRACTION_BITS));
        }
        return scaleExtreme(x, value, exponent);
    }

    private static double scaleExtreme(double x, double value, int exponent) {
        if (abs(x) < FINITE_RANGE) {
            return value * twoTo(exponent >> 1) * twoTo(exponent - (exponent >> 1));
        }
        return x < 0 ? 0 : x + Double.POSITIVE_INFINITY;
    }

    /** (2^n - 1) + 2^n (e^r - 1). The two can cancel, so r + r^2 / 2 is carried without error. */
    private static double moderateExpm1(double x) {
        double rounded = fma(x, LOG2_E, ROUNDER);
        double n = rounded - ROUNDER;
        double rough = fma(-n, LN2, x);
        double r = fma(-n, LN2_TAIL, rough);
        double reductionTail = fma(-n, LN2_TAIL, rough - r);

        double rise = fma(0.5 * r, r, r);
        double riseTail = fma(0.5 * r, r, r - rise) + fma(reductionTail, rise, reductionTail);
        riseTail = fma(r * r * r, cubicPart(r), riseTail);

        double power = twoTo((int) bits(rounded));
        double base = power - 1;
        double baseTail = n > 0 ? lost(power, -1, base) : lost(-1, power, base);
        double head = fma(power, rise, base);
        return head + fma(power, riseTail, fma(power, rise, base - head) + baseTail);
    }

    /** (e^z - 1 - z - z^2 / 2) / z^3. */
    private static double cubicPart(double z) {
        double p = 0x1.1f847256d1cccp-29;
        p = fma(p, z, 0x1.af5f54e132e3ep-26);
        p = fma(p, z, 0x1.27e4d0fa3c6aep-22);
        p = fma(p, z, 0x1.71ddf7fa2d18cp-19);
        p = fma(p, z, 0x1.a01a01ab2ba56p-16);
        p = fma(p, z, 0x1.a01a01b00a937p-13);
        p = fma(p, z, 0x1.6c16c16c15757p-10);
        p = fma(p, z, 0x1.111111110f649p-7);
        p = fma(p, z, 0x1.5555555555557p-5);
        p = fma(p, z, 0x1.5555555555559p-3);
        return p;
    }
}
