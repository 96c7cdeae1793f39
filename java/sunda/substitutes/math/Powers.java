package sunda.substitutes.math;

import static java.lang.Math.abs;
import static java.lang.Math.fma;
import static sunda.substitutes.math.Doubles.LN2;
import static sunda.substitutes.math.Doubles.LN2_TAIL;
import static sunda.substitutes.math.Doubles.bits;
import static sunda.substitutes.math.Doubles.flip;
import static sunda.substitutes.math.Doubles.lost;

/**
 * x^y = e^(y ln x). The product reaches 745 and its absolute error becomes the result's relative error, so the series
 * of {@link Logarithms} is summed to 68 bits here. The error before the last rounding stays under half an ulp, which
 * makes every representable power exact.
 */
public final class Powers {
    private static final double TWELFTH = 0x1.5555555555555p-4;
    private static final double TWELFTH_TAIL = 0x1.5555555555555p-58;
    private static final double EIGHTIETH = 0x1.999999999999ap-7;
    private static final double EIGHTIETH_TAIL = -0x1.999999999999ap-61;
    /** Beyond this, y times any logarithm but zero is out of range, and must not become infinite on the way. */
    private static final double HUGE = 0x1p100;
    private static final double NEIGHBOURHOOD = 0x1p-48;

    private Powers() {
    }

    public static double pow(double x, double y) {
        // These exponents are mostly constants, which leaves one instruction, with the very bits that HotSpot gives.
        if (y == 2) {
            return x * x;
        }
        if (y == 0.5) {
            return x == Double.NEGATIVE_INFINITY ? -x : Math.sqrt(x + 0.0);
        }
        double size = abs(x);
        boolean ordinary = Logarithms.isPositiveFinite(size) && abs(y) < HUGE;
        double power = ordinary ? positivePower(size, y) : special(size, y);
        if (abs(y - 2) < 2 * NEIGHBOURHOOD || abs(y - 0.5) < 0.5 * NEIGHBOURHOOD) {
            power = keepOrder(size, y, power);
        }
        return bits(x) < 0 ? signed(x, y, power) : power;
    }

    /** The two shortcuts are correctly rounded, so the result for an exponent next to theirs could pass them. */
    private static double keepOrder(double size, double y, double power) {
        double shortcut = y > 1 ? size * size : Math.sqrt(size);
        return size > 1 == y > (y > 1 ? 2 : 0.5) ? Math.max(power, shortcut) : Math.min(power, shortcut);
    }

    private static double signed(double x, double y, double power) {
        if (Math.rint(y) != y) {
            return Logarithms.isPositiveFinite(-x) ? Double.NaN : power;
        }
        return flip(power, Math.rint(0.5 * y) == 0.5 * y ? 0 : -1);
    }

    private static double special(double size, double y) {
        if (y == 0) {
            return 1;
        }
        if (Double.isNaN(size) || Double.isNaN(y)) {
            return Double.NaN;
        }
        if (size == 1) {
            return Double.isInfinite(y) ? Double.NaN : 1;
        }
        return size > 1 == y > 0 ? Double.POSITIVE_INFINITY : 0;
    }

    private static double positivePower(double x, double y) {
        long bits = Logarithms.normalBits(x);
        double f = Logarithms.fraction(bits);
        double inverse = 1 / fma(0.5, f, 1);
        double u = f * inverse;
        double quotientTail = Logarithms.quotientTail(f, u, inverse);

        double z = u * u;
        double squareTail = fma(u, u, -z);
        double seventh = seventhPart(z);
        double fifth = fma(z, seventh, EIGHTIETH);
        double fifthTail = fma(z, seventh, EIGHTIETH - fifth) + EIGHTIETH_TAIL;
        double third = fma(z, fifth, TWELFTH);
        double thirdTail = fma(z, fifth, TWELFTH - third) + fma(squareTail, fifth, fma(z, fifthTail, TWELFTH_TAIL));
        double cube = u * z;
        double cubeTail = fma(u, squareTail, fma(u, z, -cube));

        double head = fma(cube, third, u);
        double tail = fma(cube, third, u - head) + fma(cube, thirdTail, cubeTail * third);
        // The series' derivative, 1 / (1 - z / 4), carries the error of u.
        tail = fma(quotientTail, fma(z, fma(z, fma(z, 1.0 / 64, 1.0 / 16), 1.0 / 4), 1), tail);
        return raise(Logarithms.exponent(bits), head, tail, y);
    }

    /** e^(y (n ln 2 + head + tail)). */
    private static double raise(double n, double head, double tail, double y) {
        double whole = n * LN2;
        double log = whole + head;
        double logTail = lost(whole, head, log) + fma(n, LN2, -whole) + fma(n, LN2_TAIL, tail);
        double product = y * log;
        return Exponentials.exp(product, fma(y, logTail, fma(y, log, -product)));
    }

    /** (ln(1 + f) - u - u^3 / 12 - u^5 / 80) / u^7, where z = u^2. */
    private static double seventhPart(double z) {
        double p = 0x1.e7e4333f175efp-23;
        p = fma(p, z, 0x1.de9e06187c547p-21);
        p = fma(p, z, 0x1.111dd14fde593p-18);
        p = fma(p, z, 0x1.3b137822ccda9p-16);
        p = fma(p, z, 0x1.745d17d79b0b3p-14);
        p = fma(p, z, 0x1.c71c71c659b05p-12);
        p = fma(p, z, 0x1.24924924927cfp-9);
        return p;
    }
}
