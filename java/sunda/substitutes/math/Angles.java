package sunda.substitutes.math;

import static java.lang.Math.abs;
import static java.lang.Math.fma;
import static sunda.substitutes.math.Doubles.HALF_PI;
import static sunda.substitutes.math.Doubles.HALF_PI_TAIL;
import static sunda.substitutes.math.Doubles.bits;
import static sunda.substitutes.math.Doubles.flip;
import static sunda.substitutes.math.Doubles.lost;

/** The inverse circular functions, each as the angle of a point: a multiple of pi / 4 and the arc tangent of a rest. */
public final class Angles {
    private static final double TAN_EIGHTH_PI = 0.4142;
    /** From here on the arc tangent rounds to pi / 2. */
    private static final double STEEP = 0x1p100;

    private Angles() {
    }

    public static double atan(double x) {
        return flip(angle(abs(x) > STEEP ? STEEP : abs(x), 1, 0), bits(x));
    }

    public static double asin(double x) {
        double side = otherSide(x);
        return flip(angle(abs(x), side, -abs(x) * otherSideTail(x, side)), bits(x));
    }

    public static double acos(double x) {
        double side = otherSide(x);
        return angle(side, x, x * otherSideTail(x, side));
    }

    public static double atan2(double y, double x) {
        double longer = Math.max(abs(x), abs(y));
        // Keeps the sum of the sides from overflowing, and the remainder of their quotient from underflowing.
        double scale = longer > 0x1p1000 ? 0x1p-30 : longer < 0x1p400 ? 0x1p600 : 1;
        double rise = abs(y) * scale;
        double run = abs(x) * scale;
        if (longer == 0 || longer == Double.POSITIVE_INFINITY) {
            rise = Double.isInfinite(y) ? 1 : 0;
            run = abs(x) == longer ? 1 : 0;
        }
        return flip(angle(rise, flip(run, bits(x)), 0), bits(y));
    }

    private static double otherSide(double x) {
        return Math.sqrt(fma(-x, x, 1));
    }

    /** What {@code side} lacks of the square root of 1 - x^2. */
    private static double otherSideTail(double x, double side) {
        double square = x * x;
        double rest = 1 - square;
        double residue = fma(-side, side, rest) + (lost(1, -square, rest) - fma(x, x, -square));
        return side == 0 ? 0 : 0.5 * residue / side;
    }

    /** The angle of a point on or above the x axis, plus a correction near the last bit. */
    private static double angle(double y, double x, double correction) {
        boolean steep = y > abs(x);
        double shorter = steep ? abs(x) : y;
        double longer = steep ? y : abs(x);
        boolean diagonal = shorter > TAN_EIGHTH_PI * longer;
        double above = diagonal ? shorter - longer : shorter;
        double below = diagonal ? longer + shorter : longer;
        double inverse = 1 / below;
        double t = above * inverse;
        double remainder = fma(-t, below, above);
        if (diagonal) {
            remainder += fma(-t, lost(longer, shorter, below), lost(-longer, shorter, above));
        }
        double z = t * t;
        double tail = fma(t * z, cubicPart(z), remainder * inverse * (1 - z));

        boolean leftward = bits(x) < 0;
        long mirrored = steep == leftward ? 0 : -1;
        double quarters = diagonal ? (leftward ? 1.5 : 0.5) : steep ? 1 : leftward ? 2 : 0;
        // Exact, because the last three bits of HALF_PI are zero.
        double base = quarters * HALF_PI;
        double head = base + flip(t, mirrored);
        return head + (lost(base, flip(t, mirrored), head)
                + fma(quarters, HALF_PI_TAIL, flip(tail, mirrored) + correction));
    }

    /** (atan t - t) / t^3, where z = t^2. */
    private static double cubicPart(double z) {
        double p = -0x1.2594f45b28d95p-6;
        p = fma(p, z, 0x1.37e93f224aa26p-5);
        p = fma(p, z, -0x1.9cda7bc7c22b4p-5);
        p = fma(p, z, 0x1.df1102878c6a0p-5);
        p = fma(p, z, -0x1.10ebd62c0b400p-4);
        p = fma(p, z, 0x1.3b111baee57e0p-4);
        p = fma(p, z, -0x1.745cf8ffea974p-4);
        p = fma(p, z, 0x1.c71c70e7337ecp-4);
        p = fma(p, z, -0x1.24924922afde3p-3);
        p = fma(p, z, 0x1.99999999958afp-3);
        p = fma(p, z, -0x1.555555555553dp-2);
        return p;
    }
}
