package sunda.substitutes;

import java.util.concurrent.atomic.LongAdder;
import jdk.internal.misc.Unsafe;

/** Adds to the base of the sum. The JVM's threads update it atomically too, and move to their cells if it is contended. */
public final class LongAdderSubstitutes {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long BASE = UNSAFE.objectFieldOffset(LongAdder.class.getSuperclass(), "base");

    private LongAdderSubstitutes() {
    }

    public static void add(LongAdder adder, long amount) {
        UNSAFE.getAndAddLong(adder, BASE, amount);
    }
}
