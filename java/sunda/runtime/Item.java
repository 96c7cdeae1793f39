package sunda.runtime;

import java.util.concurrent.ThreadLocalRandom;

/**
 * The item that the current thread is running. The compiler treats the three public static methods as intrinsics; their
 * bodies here serve the items that the JVM begins or finishes.
 */
public final class Item {
    private static final ThreadLocal<Item> CURRENT = new ThreadLocal<>();

    private final Item outer = CURRENT.get();
    private final long index;
    private long[] value;

    private Item(long index) {
        this.index = index;
    }

    /** The item's position in its {@link Work}. */
    public static long index() {
        return CURRENT.get().index;
    }

    /**
     * Gives the item's one value to the fold. On a device this ends the item, so it must be the last thing the item does.
     *
     * @param words a fresh array, of the same constant length for all items of a call, and at most 8
     */
    public static void emit(long[] words) {
        CURRENT.get().value = words;
    }

    /** 64 fresh random bits. */
    public static long randomBits() {
        return ThreadLocalRandom.current().nextLong();
    }

    /** Stands for the item that this thread runs until {@link #leave}. Calls may nest. */
    static Item enter(long index) {
        Item item = new Item(index);
        CURRENT.set(item);
        return item;
    }

    /** Null if the item has given no value. */
    long[] emitted() {
        return value;
    }

    void leave() {
        CURRENT.set(outer);
    }
}
