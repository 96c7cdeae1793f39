package sunda.substitutes;

import sunda.substitutes.math.Doubles;

/** The two methods of StrictMath whose results do not depend on fdlibm's algorithms. */
public final class StrictMathSubstitutes {
    private StrictMathSubstitutes() {
    }

    public static double random() {
        return MathSubstitutes.random();
    }

    /** Native on JDK 17. {@link Math} delegates here. */
    public static double IEEEremainder(double dividend, double divisor) {
        double unit = Math.abs(divisor);
        // Twice the divisor keeps the quotient's parity, for the tie. If that overflows, the dividend is below it.
        double rest = Math.abs(dividend) % (2 * unit);
        boolean odd = rest >= unit;
        if (odd) {
            rest -= unit;
        }
        if (rest > unit - rest || odd && rest == unit - rest) {
            rest -= unit;
        }
        return Doubles.flip(rest, Doubles.bits(dividend));
    }
}
