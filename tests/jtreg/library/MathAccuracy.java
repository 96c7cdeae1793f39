import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import sunda.test.Check;

/**
 * Holds Math, as parallel streams compute it, to its Javadoc, and prints each function's largest error. The argument
 * is the number of samples for each function.
 */
final class MathAccuracy {
    /** Order is much cheaper to check than error. */
    private static final int WALKS_PER_SAMPLE = 2;
    private static final int WALK = 16;
    private static final double[] EDGES = DoubleStream.of(0, Double.MIN_VALUE, Double.MIN_NORMAL, 1e-30, 0.5, 1, 2, 2.5, 3,
            38, 710, 711, 746, 0x1p53 - 1, 0x1p53, 1e30, 1e300, Double.MAX_VALUE, Double.POSITIVE_INFINITY, Double.NaN)
            .flatMap(x -> DoubleStream.of(x, -x)).toArray();

    private MathAccuracy() {}

    public static void main(String[] args) {
        int samples = Integer.parseInt(args[0]);
        for (Elementary function : Elementary.ALL) {
            checkEdges(function);
            if (function.monotonic()) checkOrder(function, samples * WALKS_PER_SAMPLE);
            System.out.printf(Locale.ROOT, "%-6s %.3f ulp%n", function.name(), largestError(function, samples));
        }
        checkExactResults();
        checkLimits();
    }

    private static double largestError(Elementary function, int samples) {
        SplittableRandom random = new SplittableRandom(1);
        double[][] arguments = IntStream.range(0, samples).mapToObj(i -> function.arguments().apply(random)).toArray(double[][]::new);
        double[] x = Arrays.stream(arguments).mapToDouble(pair -> pair[0]).toArray();
        double[] y = Arrays.stream(arguments).mapToDouble(pair -> pair[1]).toArray();
        double[] results = function.apply(x, y);
        double largest = 0;
        for (int i = 0; i < samples; i++) {
            double strict = function.strict().applyAsDouble(x[i], y[i]);
            if (Double.isInfinite(strict) && strict == results[i]) continue;
            double error = Double.isFinite(results[i]) ? error(function, x[i], y[i], results[i]) : Double.NaN;
            check(error < function.ulps(), function, x[i], y[i], results[i] + " is off by " + error + " ulp");
            largest = Math.max(largest, error);
        }
        return largest;
    }

    private static double error(Elementary function, double x, double y, double result) {
        BigDecimal exact = function.precise().apply(new BigDecimal(x), new BigDecimal(y));
        double rounded = Math.abs(exact.doubleValue());
        double below = new BigDecimal(rounded).compareTo(exact.abs()) > 0 ? Math.nextDown(rounded) : rounded;
        return exact.subtract(new BigDecimal(result)).divide(new BigDecimal(Math.ulp(below)), Precise.DIGITS).abs().doubleValue();
    }

    /** Where StrictMath gives a zero, a one, an infinity or NaN, so must Math; elsewhere the two must be close. */
    private static void checkEdges(Elementary function) {
        double[] x = IntStream.range(0, EDGES.length * EDGES.length).mapToDouble(i -> EDGES[i / EDGES.length]).toArray();
        double[] y = IntStream.range(0, x.length).mapToDouble(i -> EDGES[i % EDGES.length]).toArray();
        double[] results = function.apply(x, y);
        for (int i = 0; i < x.length; i++) {
            double strict = function.strict().applyAsDouble(x[i], y[i]);
            boolean fixed = !Double.isFinite(strict) || strict == 0 || Math.abs(strict) == 1;
            boolean good = fixed ? Double.compare(strict, results[i]) == 0
                    : Math.abs(strict - results[i]) <= function.ulps() * Math.ulp(strict);
            check(good, function, x[i], y[i], results[i] + " where StrictMath gives " + strict);
        }
    }

    /** Walks over neighbouring doubles in either argument. Only a step against the walk's trend needs the reference. */
    private static void checkOrder(Elementary function, int walks) {
        SplittableRandom random = new SplittableRandom(2);
        double[] x = new double[walks * WALK];
        double[] y = new double[x.length];
        double[] at = null;
        int moving = 0;
        for (int i = 0; i < x.length; i++) {
            if (i % WALK == 0) {
                at = function.arguments().apply(random);
                moving = at[1] == 0 ? 0 : random.nextInt(2);
            }
            x[i] = at[0];
            y[i] = at[1];
            at[moving] = Math.nextUp(at[moving]);
        }
        double[] results = function.apply(x, y);
        for (int i = 1; i < x.length; i++) {
            if (i % WALK == 0 || !Double.isFinite(results[i] - results[i - 1]) || results[i] == results[i - 1]) continue;
            // The reference knows no negative zero.
            if (x[i] == 0) continue;
            int first = i - i % WALK;
            int direction = Double.compare(results[i], results[i - 1]);
            if (direction == Double.compare(results[first + WALK - 1], results[first])) continue;
            int exact = function.precise().apply(new BigDecimal(x[i]), new BigDecimal(y[i]))
                    .compareTo(function.precise().apply(new BigDecimal(x[i - 1]), new BigDecimal(y[i - 1])));
            check(direction == exact, function, x[i], y[i], results[i] + " follows " + results[i - 1]);
        }
    }

    private static void checkExactResults() {
        double[] tens = IntStream.rangeClosed(0, 22).mapToDouble(n -> BigDecimal.TEN.pow(n).doubleValue()).toArray();
        double[] counts = IntStream.rangeClosed(0, 22).asDoubleStream().toArray();
        Check.that(Arrays.equals(counts, named("log10").apply(tens, tens)), "log10 of a power of ten");

        double[] bases = IntStream.range(0, 40_000).mapToDouble(i -> i / 100 - 200).toArray();
        double[] exponents = IntStream.range(0, bases.length).mapToDouble(i -> i % 100).toArray();
        double[] powers = named("pow").apply(bases, exponents);
        for (int i = 0; i < bases.length; i++) {
            BigDecimal exact = new BigDecimal(bases[i]).pow((int) exponents[i]);
            if (new BigDecimal(exact.doubleValue()).compareTo(exact) != 0) continue;
            check(powers[i] == exact.doubleValue(), named("pow"), bases[i], exponents[i], powers[i] + " is not exact");
        }
        double[] all = IntStream.rangeClosed(-1074, 1023).asDoubleStream().toArray();
        double[] twos = named("pow").apply(Arrays.stream(all).map(n -> 2).toArray(), all);
        Check.that(Arrays.equals(Arrays.stream(all).map(n -> Math.scalb(1.0, (int) n)).toArray(), twos), "powers of two");
    }

    /** Within half an ulp of the limit, the result is the limit. */
    private static void checkLimits() {
        double[] beyond = IntStream.range(0, 1000).mapToDouble(i -> 0x1p-47 * (1 + (long) i * i * i * i * i)).toArray();
        double[] large = Arrays.stream(beyond).map(d -> 27.5 * StrictMath.log(2) + d).toArray();
        double[] small = Arrays.stream(beyond).map(d -> -54 * StrictMath.log(2) - d).toArray();
        Check.that(Arrays.stream(named("tanh").apply(large, large)).allMatch(v -> v == 1), "the limit of tanh");
        Check.that(Arrays.stream(named("expm1").apply(small, small)).allMatch(v -> v == -1), "the limit of expm1");
    }

    private static Elementary named(String name) {
        return Elementary.ALL.stream().filter(function -> function.name().equals(name)).findFirst().orElseThrow();
    }

    private static void check(boolean good, Elementary function, double x, double y, String complaint) {
        if (good) return;
        throw new AssertionError(function.name() + "(" + Double.toHexString(x) + ", " + Double.toHexString(y) + "): " + complaint);
    }
}
