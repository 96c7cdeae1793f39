package sunda.runtime;

import java.io.PrintStream;
import java.util.Collection;
import java.util.Map;
import java.util.Queue;

/**
 * A call whose result an item ignores, and that the JVM makes for it once it has ended. The public methods stand in for those of their
 * first parameters, where native/frontend/deferred_calls.cpp allows it.
 */
public final class DeferredCall {
    /** A kernel's deferred stores into this are its calls. Nothing is ever stored. */
    static DeferredCall queue;

    private static final int ADD = 0;
    private static final int OFFER = 1;
    private static final int PUT = 2;
    private static final int PUT_IF_ABSENT = 3;
    private static final int PRINT = 4;
    private static final int PRINT_LINE = 5;
    private static final int PRINT_FORMATTED = 6;

    private final int method;
    private final Object receiver;
    private final Object first;
    private final Object second;

    private DeferredCall(int method, Object receiver, Object first, Object second) {
        this.method = method;
        this.receiver = receiver;
        this.first = first;
        this.second = second;
    }

    public static boolean add(Collection<Object> collection, Object element) {
        new DeferredCall(ADD, collection, element, null).make();
        return true;
    }

    public static boolean offer(Queue<Object> queue, Object element) {
        new DeferredCall(OFFER, queue, element, null).make();
        return true;
    }

    public static Object put(Map<Object, Object> map, Object key, Object value) {
        new DeferredCall(PUT, map, key, value).make();
        return null;
    }

    public static Object putIfAbsent(Map<Object, Object> map, Object key, Object value) {
        new DeferredCall(PUT_IF_ABSENT, map, key, value).make();
        return null;
    }

    public static void print(PrintStream out, String text) {
        new DeferredCall(PRINT, out, text, null).make();
    }

    public static void print(PrintStream out, char letter) {
        new DeferredCall(PRINT, out, letter, null).make();
    }

    public static void println(PrintStream out, Object value) {
        new DeferredCall(PRINT_LINE, out, value, null).make();
    }

    public static void println(PrintStream out, String text) {
        println(out, (Object) text);
    }

    public static void println(PrintStream out, int number) {
        println(out, (Object) number);
    }

    public static void println(PrintStream out, long number) {
        println(out, (Object) number);
    }

    public static PrintStream printf(PrintStream out, String format, Object[] values) {
        new DeferredCall(PRINT_FORMATTED, out, format, values).make();
        return out;
    }

    /** In a kernel, this is the store into {@link #queue}. */
    @SuppressWarnings("unchecked")
    void make() {
        switch (method) {
            case ADD -> ((Collection<Object>) receiver).add(first);
            case OFFER -> ((Queue<Object>) receiver).offer(first);
            case PUT -> ((Map<Object, Object>) receiver).put(first, second);
            case PUT_IF_ABSENT -> ((Map<Object, Object>) receiver).putIfAbsent(first, second);
            case PRINT -> ((PrintStream) receiver).print(first);
            case PRINT_LINE -> ((PrintStream) receiver).println(first);
            default -> ((PrintStream) receiver).printf((String) first, (Object[]) second);
        }
    }
}
