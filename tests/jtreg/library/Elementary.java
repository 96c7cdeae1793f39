import static java.math.BigDecimal.ONE;

import java.math.BigDecimal;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BinaryOperator;
import java.util.function.DoubleBinaryOperator;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** A function of Math: what its Javadoc promises, and where it is hardest to keep. One of one argument ignores y. */
record Elementary(String name, double ulps, boolean monotonic, DoubleBinaryOperator math, DoubleBinaryOperator strict,
                  BinaryOperator<BigDecimal> precise, Function<SplittableRandom, double[]> arguments) {
    private static final double LN2 = StrictMath.log(2);

    static final List<Elementary> ALL = List.of(
            new Elementary("exp", 1, true, (x, y) -> Math.exp(x), (x, y) -> StrictMath.exp(x),
                    (x, y) -> Precise.exp(x), one(Elementary::exponent)),
            new Elementary("expm1", 1, true, (x, y) -> Math.expm1(x), (x, y) -> StrictMath.expm1(x),
                    (x, y) -> Precise.expm1(x), one(Elementary::exponent)),
            new Elementary("sinh", 2.5, false, (x, y) -> Math.sinh(x), (x, y) -> StrictMath.sinh(x),
                    (x, y) -> Precise.sinh(x), one(Elementary::exponent)),
            new Elementary("cosh", 2.5, false, (x, y) -> Math.cosh(x), (x, y) -> StrictMath.cosh(x),
                    (x, y) -> Precise.cosh(x), one(Elementary::exponent)),
            new Elementary("tanh", 2.5, false, (x, y) -> Math.tanh(x), (x, y) -> StrictMath.tanh(x),
                    (x, y) -> Precise.sinh(x).divide(Precise.cosh(x), Precise.DIGITS), one(Elementary::exponent)),
            new Elementary("log", 1, true, (x, y) -> Math.log(x), (x, y) -> StrictMath.log(x),
                    (x, y) -> Precise.log(x), one(Elementary::positive)),
            new Elementary("log10", 1, true, (x, y) -> Math.log10(x), (x, y) -> StrictMath.log10(x),
                    (x, y) -> Precise.log(x).divide(Precise.LN10, Precise.DIGITS), one(Elementary::positive)),
            new Elementary("log1p", 1, true, (x, y) -> Math.log1p(x), (x, y) -> StrictMath.log1p(x),
                    (x, y) -> Precise.log1p(x), one(random -> random.nextBoolean() ? positive(random) - 1 : withinOne(random))),
            new Elementary("pow", 1, true, (x, y) -> Math.pow(x, y), StrictMath::pow,
                    (x, y) -> Precise.exp(Precise.log(x).multiply(y)), Elementary::baseAndExponent),
            new Elementary("sin", 1, true, (x, y) -> Math.sin(x), (x, y) -> StrictMath.sin(x),
                    (x, y) -> Precise.sin(x), one(Elementary::angle)),
            new Elementary("cos", 1, true, (x, y) -> Math.cos(x), (x, y) -> StrictMath.cos(x),
                    (x, y) -> Precise.cos(x), one(Elementary::angle)),
            new Elementary("tan", 1, true, (x, y) -> Math.tan(x), (x, y) -> StrictMath.tan(x),
                    (x, y) -> Precise.sin(x).divide(Precise.cos(x), Precise.DIGITS), one(Elementary::angle)),
            new Elementary("asin", 1, true, (x, y) -> Math.asin(x), (x, y) -> StrictMath.asin(x),
                    (x, y) -> Precise.atan2(x, Precise.otherSide(x)), one(Elementary::withinOne)),
            new Elementary("acos", 1, true, (x, y) -> Math.acos(x), (x, y) -> StrictMath.acos(x),
                    (x, y) -> Precise.atan2(Precise.otherSide(x), x), one(Elementary::withinOne)),
            new Elementary("atan", 1, true, (x, y) -> Math.atan(x), (x, y) -> StrictMath.atan(x),
                    (x, y) -> Precise.atan2(x, ONE), one(Elementary::slope)),
            new Elementary("atan2", 2, true, (x, y) -> Math.atan2(x, y), StrictMath::atan2,
                    Precise::atan2, Elementary::point));

    /** All results, from one parallel stream. */
    double[] apply(double[] x, double[] y) {
        DoubleBinaryOperator function = math;
        double[] results = new double[x.length];
        IntStream.range(0, x.length).parallel().forEach(i -> results[i] = function.applyAsDouble(x[i], y[i]));
        return results;
    }

    private static Function<SplittableRandom, double[]> one(ToDoubleFunction<SplittableRandom> argument) {
        return random -> new double[] {argument.applyAsDouble(random), 0};
    }

    private static double binades(SplittableRandom random, int low, int high) {
        return Math.scalb(random.nextDouble(1, 2), random.nextInt(low, high));
    }

    private static double signed(SplittableRandom random, double x) {
        return random.nextBoolean() ? x : -x;
    }

    private static double near(SplittableRandom random, double x) {
        return x + random.nextInt(-4, 5) * Math.ulp(x);
    }

    private static double exponent(SplittableRandom random) {
        return switch (random.nextInt(6)) {
            case 0 -> random.nextDouble(-746, 711);
            case 1 -> near(random, (random.nextInt(-1075, 1024) + 0.5) * LN2);
            case 2 -> near(random, (random.nextInt(-4, 4) + 0.5) * LN2);
            case 3 -> signed(random, binades(random, random.nextInt(10) == 0 ? -1074 : -60, 6));
            default -> random.nextDouble(-2, 2);
        };
    }

    private static double positive(SplittableRandom random) {
        return switch (random.nextInt(5)) {
            case 0 -> binades(random, -1074, 1024);
            case 1 -> 1 + signed(random, binades(random, -53, -1));
            case 2 -> near(random, Math.scalb(0x1.6a09ep0, random.nextInt(-4, 4)));
            default -> binades(random, -2, 2);
        };
    }

    private static double angle(SplittableRandom random) {
        return signed(random, switch (random.nextInt(7)) {
            case 0 -> binades(random, -1074, 1024);
            case 1 -> binades(random, -30, 60);
            case 2 -> near(random, Math.rint(binades(random, 0, 34)) * Math.PI / 4);
            // The double that is closest to a multiple of pi / 2, and the end of the short reduction.
            case 3 -> near(random, random.nextBoolean() ? 6381956970095103L * 0x1p797 : 0x1p30);
            default -> random.nextDouble(7);
        });
    }

    private static double withinOne(SplittableRandom random) {
        return signed(random, switch (random.nextInt(5)) {
            case 0 -> binades(random, random.nextInt(10) == 0 ? -1074 : -60, 0);
            case 1 -> 1 - binades(random, -53, -1);
            case 2 -> near(random, StrictMath.sin(StrictMath.atan(seam(random))));
            default -> random.nextDouble();
        });
    }

    private static double slope(SplittableRandom random) {
        return signed(random, switch (random.nextInt(5)) {
            case 0 -> binades(random, -60, 60);
            case 1 -> near(random, seam(random));
            // Where pi / 2 minus the inverse lies midway between two doubles.
            case 2 -> near(random, 1 / (StrictMath.cos(Math.PI / 2) + (random.nextInt(-3, 3) + 0.5) * 0x1p-52));
            default -> binades(random, -2, 2);
        });
    }

    private static double seam(SplittableRandom random) {
        return new double[] {0.4142, 1, 1 / 0.4142}[random.nextInt(3)];
    }

    private static double[] point(SplittableRandom random) {
        double x = signed(random, binades(random, -1000, 960));
        if (random.nextInt(4) > 0) return new double[] {x * slope(random), x};
        int low = new int[] {-1074, -1074, 990}[random.nextInt(3)];
        int high = random.nextBoolean() ? 1024 : low + 34;
        return new double[] {signed(random, binades(random, low, high)), signed(random, binades(random, low, high))};
    }

    private static double[] baseAndExponent(SplittableRandom random) {
        double x = positive(random);
        return switch (random.nextInt(8)) {
            case 0 -> new double[] {binades(random, -400, 400), near(random, random.nextBoolean() ? 2 : 0.5)};
            case 1 -> new double[] {1 + signed(random, binades(random, -4, -1)), near(random, random.nextBoolean() ? 2 : 0.5)};
            default -> new double[] {x, x == 1 ? 3 : exponent(random) / StrictMath.log(x)};
        };
    }
}
