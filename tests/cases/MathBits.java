// expect: offload
// Each function of Math and StrictMath has the JVM's bits, for usual, huge, subnormal and special arguments.
// Usage: MathBits COUNT [NAME...] tries so many arguments on those functions, or on all. Without a count it tries a few.
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleBinaryOperator;
import java.util.stream.IntStream;

public class MathBits {
    static final int BATCH = 1 << 20;
    static final double[] EDGES = {0, Double.MIN_VALUE, Double.MIN_NORMAL, 0x1p-54, 0x1p-28, 0.5, 1, 2, 3, 10, 22, Math.PI / 4,
        Math.PI / 2, Math.PI, 708.4, 709.782712893384, 745.1332191019411, 1024, 0x1p31, 0x1p52, 0x1p53, 0x1p63,
        6381956970095103L * 0x1p797, Double.MAX_VALUE, Double.POSITIVE_INFINITY, Double.NaN};

    static Map<String, DoubleBinaryOperator> functions() {
        Map<String, DoubleBinaryOperator> all = new LinkedHashMap<>();
        all.put("exp", (x, y) -> Math.exp(x));
        all.put("expm1", (x, y) -> Math.expm1(x));
        all.put("log", (x, y) -> Math.log(x));
        all.put("log10", (x, y) -> Math.log10(x));
        all.put("log1p", (x, y) -> Math.log1p(x));
        all.put("pow", (x, y) -> Math.pow(x, y));
        all.put("square", (x, y) -> Math.pow(x, 2));
        all.put("root", (x, y) -> Math.pow(x, 0.5));
        all.put("cbrt", (x, y) -> Math.cbrt(x));
        all.put("hypot", (x, y) -> Math.hypot(x, y));
        all.put("sin", (x, y) -> Math.sin(x));
        all.put("cos", (x, y) -> Math.cos(x));
        all.put("tan", (x, y) -> Math.tan(x));
        all.put("asin", (x, y) -> Math.asin(x));
        all.put("acos", (x, y) -> Math.acos(x));
        all.put("atan", (x, y) -> Math.atan(x));
        all.put("atan2", (x, y) -> Math.atan2(x, y));
        all.put("sinh", (x, y) -> Math.sinh(x));
        all.put("cosh", (x, y) -> Math.cosh(x));
        all.put("tanh", (x, y) -> Math.tanh(x));
        all.put("IEEEremainder", (x, y) -> Math.IEEEremainder(x, y));
        // Math's other functions call StrictMath's.
        all.put("StrictMath.exp", (x, y) -> StrictMath.exp(x));
        all.put("StrictMath.log", (x, y) -> StrictMath.log(x));
        all.put("StrictMath.log10", (x, y) -> StrictMath.log10(x));
        all.put("StrictMath.pow", (x, y) -> StrictMath.pow(x, y));
        all.put("StrictMath.cbrt", (x, y) -> StrictMath.cbrt(x));
        all.put("StrictMath.sin", (x, y) -> StrictMath.sin(x));
        all.put("StrictMath.cos", (x, y) -> StrictMath.cos(x));
        all.put("StrictMath.tan", (x, y) -> StrictMath.tan(x));
        all.put("StrictMath.tanh", (x, y) -> StrictMath.tanh(x));
        return all;
    }

    static long mix(long seed) {
        long z = (seed + 1) * 0x9E3779B97F4A7C15L;
        z = (z ^ z >>> 31) * 0xD6E8FEB86659FD93L;
        return z ^ z >>> 29;
    }

    static double argument(long seed) {
        long choice = mix(seed) >>> 1;
        long bits = mix(~seed);
        double unit = (bits >>> 11) * 0x1p-53;
        int small = (int) (choice / 32 % 2048);
        double size = switch ((int) (choice % 16)) {
            case 0, 1 -> Double.longBitsToDouble(bits);
            case 2 -> Double.longBitsToDouble(bits >>> 12 + small % 52);
            case 3 -> EDGES[small % EDGES.length];
            case 4 -> Double.longBitsToDouble(Double.doubleToLongBits(EDGES[small % EDGES.length]) + bits % 5);
            case 5 -> 1 + Math.scalb(unit - 0.5, -(small % 53));
            case 6 -> small % 64;
            case 7 -> (bits >>> 34 + small % 30) * (Math.PI / 4);
            case 8 -> 750 * unit;
            case 9, 10 -> Math.scalb(1 + unit, small % 128 - 64);
            case 11, 12 -> unit;
            default -> 10 * unit;
        };
        return choice / 16 % 2 == 0 ? size : -size;
    }

    static void apply(DoubleBinaryOperator function, double[] x, double[] y, double[] results, int length) {
        IntStream.range(0, length).parallel().forEach(i -> results[i] = function.applyAsDouble(x[i], y[i]));
    }

    public static void main(String[] args) {
        if (args.length == 0) args = new String[] {"50000", "exp", "log", "pow", "sin", "atan2"};
        long count = Long.parseLong(args[0]);
        Map<String, DoubleBinaryOperator> functions = functions();
        List<String> names = args.length > 1 ? List.of(args).subList(1, args.length) : List.copyOf(functions.keySet());
        if (!functions.keySet().containsAll(names)) throw new IllegalArgumentException("the functions are " + functions.keySet());
        double[] x = new double[(int) Math.min(count, BATCH)];
        double[] y = new double[x.length];
        double[] results = new double[x.length];
        long[] differences = new long[names.size()];
        long[] digests = new long[names.size()];
        for (long first = 0; first < count; first += BATCH) {
            int length = (int) Math.min(count - first, BATCH);
            for (int i = 0; i < length; i++) {
                x[i] = argument(2 * (first + i));
                y[i] = argument(2 * (first + i) + 1);
            }
            for (int f = 0; f < names.size(); f++) {
                DoubleBinaryOperator function = functions.get(names.get(f));
                apply(function, x, y, results, length);
                for (int i = 0; i < length; i++) {
                    long bits = Double.doubleToLongBits(results[i]);
                    digests[f] = mix(digests[f] ^ bits);
                    if (bits != Double.doubleToLongBits(function.applyAsDouble(x[i], y[i])) && differences[f]++ == 0) {
                        System.out.println(names.get(f) + " differs first for " + x[i] + " and " + y[i] + ": " + results[i]);
                    }
                }
            }
        }
        for (int f = 0; f < names.size(); f++) {
            System.out.println(names.get(f) + ": " + differences[f] + " of " + count + " differ, digest " + Long.toHexString(digests[f]));
        }
    }
}
