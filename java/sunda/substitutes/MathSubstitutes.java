package sunda.substitutes;

import sunda.runtime.Item;
import sunda.substitutes.math.Angles;
import sunda.substitutes.math.Circular;
import sunda.substitutes.math.Exponentials;
import sunda.substitutes.math.Logarithms;
import sunda.substitutes.math.Powers;

/**
 * The elementary functions under -GPUOffloadExactMath, within the errors that {@link Math} allows. {@code cbrt} and
 * {@code hypot} are absent because their own bytecode is good enough on every JDK.
 *
 * <p>Semi-monotonicity comes from one rule: a result is the single rounding of an unevaluated sum whose error is less
 * than half the step of the true function from one argument to the next. {@code scripts/math-constants} derives the
 * polynomials.
 */
public final class MathSubstitutes {
    private MathSubstitutes() {
    }

    public static double exp(double x) {
        return Exponentials.exp(x);
    }

    public static double expm1(double x) {
        return Exponentials.expm1(x);
    }

    public static double sinh(double x) {
        return Exponentials.sinh(x);
    }

    public static double cosh(double x) {
        return Exponentials.cosh(x);
    }

    public static double tanh(double x) {
        return Exponentials.tanh(x);
    }

    public static double log(double x) {
        return Logarithms.log(x);
    }

    public static double log10(double x) {
        return Logarithms.log10(x);
    }

    public static double log1p(double x) {
        return Logarithms.log1p(x);
    }

    public static double sin(double x) {
        return Circular.sin(x);
    }

    public static double cos(double x) {
        return Circular.cos(x);
    }

    public static double tan(double x) {
        return Circular.tan(x);
    }

    public static double asin(double x) {
        return Angles.asin(x);
    }

    public static double acos(double x) {
        return Angles.acos(x);
    }

    public static double atan(double x) {
        return Angles.atan(x);
    }

    public static double atan2(double y, double x) {
        return Angles.atan2(y, x);
    }

    public static double pow(double x, double y) {
        return Powers.pow(x, y);
    }

    public static double random() {
        return (Item.randomBits() >>> 11) * 0x1p-53;
    }
}
