import static java.math.BigDecimal.ONE;
import static java.math.BigDecimal.ZERO;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;

/** Elementary functions to some 25 digits or more: series, and one Newton step from StrictMath for the inverses. */
final class Precise {
    static final MathContext DIGITS = new MathContext(45);
    /** Enough to reduce the largest double by pi. */
    private static final MathContext MANY_DIGITS = new MathContext(380);
    private static final BigDecimal TWO = BigDecimal.valueOf(2);
    private static final BigDecimal HALF_PI = arcCotangent(5).multiply(BigDecimal.valueOf(8)).subtract(arcCotangent(239).multiply(TWO));
    static final BigDecimal LN10 = log(BigDecimal.TEN);

    private Precise() {}

    static BigDecimal exp(BigDecimal x) {
        int halvings = Math.max(0, Math.getExponent(x.doubleValue()) + 4);
        BigDecimal power = ONE.add(expm1(x.divide(TWO.pow(halvings), DIGITS)), DIGITS);
        return power.pow(1 << halvings, DIGITS);
    }

    static BigDecimal expm1(BigDecimal x) {
        if (Math.abs(x.doubleValue()) > 0.25) return exp(x).subtract(ONE, DIGITS);
        return series(x, 1, 1, x.round(DIGITS));
    }

    static BigDecimal log(BigDecimal x) {
        BigDecimal guess = new BigDecimal(StrictMath.log(x.doubleValue()));
        return guess.add(x.divide(exp(guess), DIGITS).subtract(ONE), DIGITS);
    }

    static BigDecimal log1p(BigDecimal x) {
        BigDecimal guess = new BigDecimal(StrictMath.log1p(x.doubleValue()));
        return guess.add(x.subtract(expm1(guess)).divide(exp(guess), DIGITS), DIGITS);
    }

    static BigDecimal sin(BigDecimal x) {
        return shiftedSine(x, 0);
    }

    static BigDecimal cos(BigDecimal x) {
        return shiftedSine(x, 1);
    }

    static BigDecimal sinh(BigDecimal x) {
        return expm1(x).subtract(expm1(x.negate())).divide(TWO, DIGITS);
    }

    static BigDecimal cosh(BigDecimal x) {
        return exp(x).add(exp(x.negate()), DIGITS).divide(TWO, DIGITS);
    }

    static BigDecimal atan2(BigDecimal y, BigDecimal x) {
        BigDecimal guess = new BigDecimal(StrictMath.atan2(y.doubleValue(), x.doubleValue()));
        BigDecimal sin = sin(guess);
        BigDecimal cos = cos(guess);
        return guess.add(y.multiply(cos).subtract(x.multiply(sin)).divide(x.multiply(cos).add(y.multiply(sin)), DIGITS), DIGITS);
    }

    /** The square root of 1 - x^2. */
    static BigDecimal otherSide(BigDecimal x) {
        return ONE.subtract(x.multiply(x), DIGITS).sqrt(DIGITS);
    }

    private static BigDecimal shiftedSine(BigDecimal x, int quarters) {
        BigDecimal n = x.divide(HALF_PI, 0, RoundingMode.HALF_EVEN);
        BigDecimal r = x.subtract(n.multiply(HALF_PI), DIGITS);
        int quadrant = n.toBigInteger().intValue() + quarters;
        BigDecimal factor = r.multiply(r, DIGITS).negate();
        BigDecimal value = (quadrant & 1) == 0 ? series(r, 1, 2, factor) : series(ONE, 0, 2, factor);
        return (quadrant & 2) == 0 ? value : value.negate();
    }

    /** Sums terms that each gain {@code factor} above the line, and {@code step} more places of a factorial below it. */
    private static BigDecimal series(BigDecimal first, int order, int step, BigDecimal factor) {
        BigDecimal sum = ZERO;
        BigDecimal term = first;
        for (int k = order + step; term.abs().compareTo(first.abs().scaleByPowerOfTen(-DIGITS.getPrecision())) > 0; k += step) {
            sum = sum.add(term, DIGITS);
            term = term.multiply(factor).divide(BigDecimal.valueOf(step == 1 ? k : k * (k - 1)), DIGITS);
        }
        return sum;
    }

    private static BigDecimal arcCotangent(int n) {
        BigDecimal sum = ZERO;
        BigDecimal power = ONE.divide(BigDecimal.valueOf(n), MANY_DIGITS);
        for (int k = 1; k < 600; k += 2) {
            sum = sum.add(power.divide(BigDecimal.valueOf(k), MANY_DIGITS), MANY_DIGITS);
            power = power.divide(BigDecimal.valueOf(-n * n), MANY_DIGITS);
        }
        return sum;
    }
}
