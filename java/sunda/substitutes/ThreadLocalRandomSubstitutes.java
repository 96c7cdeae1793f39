package sunda.substitutes;

import java.util.concurrent.ThreadLocalRandom;
import sunda.runtime.Item;

/** Draws from the item's own random stream. The generator's other methods are built on these two. */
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
}
