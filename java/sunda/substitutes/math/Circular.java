package sunda.substitutes.math;

import static java.lang.Math.abs;
import static java.lang.Math.fma;
import static sunda.substitutes.math.Doubles.FRACTION_BITS;
import static sunda.substitutes.math.Doubles.HALF_PI;
import static sunda.substitutes.math.Doubles.HALF_PI_TAIL;
import static sunda.substitutes.math.Doubles.ROUNDER;
import static sunda.substitutes.math.Doubles.bits;
import static sunda.substitutes.math.Doubles.flip;
import static sunda.substitutes.math.Doubles.lost;

/**
 * Sine, cosine and tangent, from |x| = n pi / 2 + r with |r| at most pi / 4. Both series are always summed: the lanes
 * of a GPU disagree about the quadrant, and a sine and a cosine of one angle then share all their work.
 */
public final class Circular {
    private static final double TWO_OVER_PI = 0x1.45f306dc9c883p-1;
    private static final double HALF_PI_THIRD_PART = -0x1.f1976b7ed8fbcp-110;
    /** Below this, three doubles of pi / 2 leave r over 60 good bits, however close x is to a multiple. */
    private static final double MODERATE = 0x1p30;
    /** The binary digits of 2 / pi, with one word before the point. */
    private static final long[] DIGITS = {
        0x0000000000000000L, 0xA2F9836E4E441529L, 0xFC2757D1F534DDC0L, 0xDB6295993C439041L,
        0xFE5163ABDEBBC561L, 0xB7246E3A424DD2E0L, 0x06492EEA09D1921CL, 0xFE1DEB1CB129A73EL,
        0xE88235F52EBB4484L, 0xE99C7026B45F7E41L, 0x3991D639835339F4L, 0x9C845F8BBDF9283BL,
        0x1FF897FFDE05980FL, 0xEF2F118B5A0A6D1FL, 0x6D367ECF27CB09B7L, 0x4F463F669E5FEA2DL,
        0x7527BAC7EBE5F17BL, 0x3D0739F78A5292EAL, 0x6BFB5FB11F8D5D08L, 0x56033046FC7B6BABL,
    };

    private Circular() {
    }

    public static double sin(double x) {
        return flip(evaluate(abs(x), 0, false), bits(x));
    }

    public static double cos(double x) {
        return evaluate(abs(x), 1, false);
    }

    public static double tan(double x) {
        return flip(evaluate(abs(x), 0, true), bits(x));
    }

    /** The sine or tangent of {@code x + turns * pi / 2}. The reduction for huge angles is Payne and Hanek's. */
    private static double evaluate(double x, int turns, boolean tangent) {
        int quadrant;
        double r;
        double tail;
        if (x >= MODERATE && x < Double.POSITIVE_INFINITY) {
            long high = quarterTurns(x, 0);
            long low = quarterTurns(x, 1);
            quadrant = (int) (high + (1L << 61) >>> 62);
            double coarse = (high << 2 >> 11) * 0x1p-53;
            double fine = ((high & 0x1FF) << 44 | low >>> 20) * 0x1p-106;
            double part = coarse + fine;
            double partTail = lost(coarse, fine, part) + (low & 0xFFFFF) * 0x1p-126;
            r = part * HALF_PI;
            tail = fma(partTail, HALF_PI, fma(part, HALF_PI_TAIL, fma(part, HALF_PI, -r)));
        } else {
            double rounded = fma(x, TWO_OVER_PI, ROUNDER);
            double n = rounded - ROUNDER;
            quadrant = (int) bits(rounded);
            double rough = fma(-n, HALF_PI, x);
            r = rough - n * HALF_PI_TAIL;
            tail = fma(-n, HALF_PI_THIRD_PART, fma(-n, HALF_PI_TAIL, rough - r));
        }
        return series(quadrant + turns, r, tail, tangent);
    }

    /** Word 0 or 1 of x / (pi / 2) modulo 4, with two bits before the point. Earlier digits only add whole circles. */
    private static long quarterTurns(double x, int word) {
        long mantissa = bits(x) & (1L << FRACTION_BITS) - 1 | 1L << FRACTION_BITS;
        int first = (int) (bits(x) >> FRACTION_BITS) - Double.MAX_EXPONENT - FRACTION_BITS - 2 + Long.SIZE;
        long middle = digitsAt(first + Long.SIZE);
        long carried = highProduct(mantissa, digitsAt(first + 2 * Long.SIZE));
        long low = mantissa * middle + carried;
        long carry = low + Long.MIN_VALUE < carried + Long.MIN_VALUE ? 1 : 0;
        return word == 1 ? low : mantissa * digitsAt(first) + highProduct(mantissa, middle) + carry;
    }

    private static long digitsAt(int position) {
        return DIGITS[position >> 6] << position | DIGITS[(position >> 6) + 1] >>> 1 >>> ~position;
    }

    private static long highProduct(long positive, long unsigned) {
        return Math.multiplyHigh(positive, unsigned) + (unsigned >> 63 & positive);
    }

    private static double series(int quadrant, double r, double tail, boolean tangent) {
        double z = r * r;
        double cosHead = fma(-0.5 * r, r, 1);
        double cosTail = fma(z * z, cosinePart(z), fma(-r, tail, fma(-0.5 * r, r, 1 - cosHead)));
        double sinTail = fma(r * z, sinePart(z), tail * cosHead);
        double sin = r + sinTail;
        double cos = cosHead + cosTail;
        boolean odd = (quadrant & 1) != 0;
        if (!tangent) {
            return flip(odd ? cos : sin, (long) quadrant << 62);
        }
        double sinLost = lost(r, sinTail, sin);
        double cosLost = lost(cosHead, cosTail, cos);
        return divide(odd ? -cos : sin, odd ? -cosLost : sinLost, odd ? sin : cos, odd ? sinLost : cosLost);
    }

    private static double divide(double a, double aboveTail, double b, double belowTail) {
        double inverse = 1 / b;
        double quotient = a * inverse;
        return fma(fma(-quotient, belowTail, fma(-quotient, b, a) + aboveTail), inverse, quotient);
    }

    /** (sin r - r) / r^3, where z = r^2. */
    private static double sinePart(double z) {
        double p = 0x1.5d938a1e0cb69p-33;
        p = fma(p, z, -0x1.ae5e68520410fp-26);
        p = fma(p, z, 0x1.71de357acdd6fp-19);
        p = fma(p, z, -0x1.a01a019c15dadp-13);
        p = fma(p, z, 0x1.111111110f8a5p-7);
        p = fma(p, z, -0x1.5555555555549p-3);
        return p;
    }

    /** (cos r - 1 + z / 2) / z^2. */
    private static double cosinePart(double z) {
        double p = -0x1.8fb12ff471948p-37;
        p = fma(p, z, 0x1.1ee9f1570e530p-29);
        p = fma(p, z, -0x1.27e4f812c53b1p-22);
        p = fma(p, z, 0x1.a01a019cbf7e2p-16);
        p = fma(p, z, -0x1.6c16c16c15220p-10);
        p = fma(p, z, 0x1.555555555554cp-5);
        return p;
    }
}
