package java.util.stream;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.function.BiFunction;
import jdk.internal.misc.Unsafe;
import sunda.runtime.Fields;
import sunda.runtime.Item;

/**
 * {@code reduce} with {@code BigDecimal::add}, which is exact and so shows no grouping. The words are a sum of 128 bits at a fixed scale,
 * low half first, and the greatest scale among the terms. An item whose term does not fit is resumed, and adds it to its leaf's sum.
 */
final class SundaDecimals extends SundaFold {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long COMPACT = UNSAFE.objectFieldOffset(BigDecimal.class, "intCompact");
    private static final int SCALE = 12;
    /** Leaves 37 bits for the number of items in a partial. */
    private static final long LARGEST_UNSCALED = 1L << 50;
    private static final long[] POWERS = new long[SCALE + 1];

    static {
        POWERS[0] = 1;
        for (int k = 1; k < POWERS.length; k++) POWERS[k] = 10 * POWERS[k - 1];
    }

    private final BiFunction<Object, Object, Object> reducer;
    private SundaTerminal terminal;

    private SundaDecimals(TerminalOp<Object, ?> op) {
        reducer = Fields.reference(op, "val$reducer");
    }

    /** A term is found by adding it to zero, which would show in a sum whose scale is below zero's. */
    static SundaDecimals of(TerminalOp<Object, ?> op, BigDecimal seed, SundaStages stages) {
        return seed.scale() < 0 || stages.multiplies ? null : new SundaDecimals(op);
    }

    @Override
    public void begin(SundaTerminal job) {
        terminal = job;
    }

    @Override
    public void accept(Object element) {
        BigDecimal term = (BigDecimal) reducer.apply(BigDecimal.ZERO, element);
        long unscaled = UNSAFE.getLong(term, COMPACT);
        int scale = term.scale();
        if (scale > SCALE || unscaled > LARGEST_UNSCALED || unscaled < -LARGEST_UNSCALED) {
            spill(term);
            return;
        }
        long power = POWERS[SCALE - scale];
        Item.emit(new long[] {unscaled * power, Math.multiplyHigh(unscaled, power), scale});
    }

    /** The compiler leaves this to the JVM. */
    private void spill(BigDecimal term) {
        add(terminal.sinkOf(terminal.leaves.containing(Item.index())), term);
    }

    @Override
    long[] combine(long[] left, long[] right) {
        long low = left[0] + right[0];
        long carry = (left[0] & right[0] | (left[0] | right[0]) & ~low) >>> Long.SIZE - 1;
        return new long[] {low, left[1] + right[1] + carry, Math.max(left[2], right[2])};
    }

    @Override
    void addTo(Sink<Object> leafSink, long[] words) {
        BigInteger high = BigInteger.valueOf(words[1] + (words[0] >>> Long.SIZE - 1)).shiftLeft(Long.SIZE);
        add(leafSink, new BigDecimal(high.add(BigInteger.valueOf(words[0])), SCALE).setScale((int) words[2]));
    }

    private static void add(Sink<Object> leafSink, BigDecimal term) {
        boxOf(leafSink).state = ((BigDecimal) boxOf(leafSink).state).add(term);
    }
}
