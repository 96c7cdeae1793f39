package sunda.substitutes;

import java.util.concurrent.ThreadLocalRandom;
import sunda.substitutes.math.Circular;
import sunda.substitutes.math.Logarithms;
import sunda.runtime.Item;

/** Draws from the item's own random stream. The generator's other methods are built on these. */
public final class ThreadLocalRandomSubstitutes {
    /** There is only one: its state lies in the threads. */
    private static final ThreadLocalRandom INSTANCE = ThreadLocalRandom.current();

    private ThreadLocalRandomSubstitutes() {
    }

    public static ThreadLocalRandom current() {
        return INSTANCE;
    }

    public static int nextInt(ThreadLocalRandom random) {
        return (int) Item.randomBits();
    }

    public static long nextLong(ThreadLocalRandom random) {
        return Item.randomBits();
    }

    /** Box and Muller's transform. The inherited method is synchronized, and its loop would split a GPU's lanes. */
    public static double nextGaussian(ThreadLocalRandom random) {
        double radius = Math.sqrt(-2 * Logarithms.log(1 - MathSubstitutes.random()));
        return radius * Circular.cos(Math.PI * MathSubstitutes.random());
    }
}
