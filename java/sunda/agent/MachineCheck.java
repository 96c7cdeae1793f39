package sunda.agent;

import java.util.Arrays;
import java.util.stream.IntStream;

/** What {@code sunda --check} runs on each device: stores, a reduction and items that the JVM must finish. */
public final class MachineCheck {
    private static final int ITEMS = 10_000;

    private MachineCheck() {
    }

    public static void main(String[] arguments) {
        expect(Arrays.equals(stores(items().parallel()), stores(items())), "floating arithmetic");
        expect(sum(items().parallel()) == sum(items()), "a reduction");
        expect(Arrays.equals(quotients(items().parallel()), quotients(items())), "a caught exception");
    }

    private static IntStream items() {
        return IntStream.range(0, ITEMS);
    }

    private static double[] stores(IntStream items) {
        double[] results = new double[ITEMS];
        items.forEach(i -> results[i] = Math.sqrt(i) * 0.1 + i / 7.0);
        return results;
    }

    private static long sum(IntStream items) {
        return items.filter(i -> i % 3 != 0).mapToLong(i -> i * 0x9E37_79B9_7F4A_7C15L).sum();
    }

    private static int[] quotients(IntStream items) {
        int[] results = new int[ITEMS];
        items.forEach(i -> {
            results[i]++;
            try {
                results[i] += ITEMS / (i % 1000);
            } catch (ArithmeticException byZero) {
                results[i] -= i;
            }
        });
        return results;
    }

    private static void expect(boolean same, String what) {
        if (!same) {
            throw new AssertionError("The device and the JVM disagree on " + what);
        }
    }
}
