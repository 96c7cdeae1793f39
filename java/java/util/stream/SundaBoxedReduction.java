package java.util.stream;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import sunda.runtime.Fields;
import sunda.runtime.Item;

/**
 * {@code Stream.reduce} from an Integer, Long or Double. The words are the unboxed value and zero. The operator is free to
 * return null or another class; the JVM then keeps that stray value, and the words are its number and one.
 */
abstract class SundaBoxedReduction extends SundaFold {
    private final Object seed;
    private final BiFunction<Object, Object, Object> accumulator;
    private final BinaryOperator<Object> combiner;
    private final boolean elementsAreValues;
    private final List<Object> strays = new ArrayList<>();

    SundaBoxedReduction(TerminalOp<Object, ?> op) {
        super(op);
        seed = Fields.reference(op, "val$seed");
        accumulator = Fields.reference(op, "val$reducer");
        combiner = Fields.reference(op, "val$combiner");
        elementsAreValues = accumulator == combiner;
    }

    /** Null if the seed is something else. */
    static SundaBoxedReduction of(TerminalOp<Object, ?> op) {
        Object seed = Fields.reference(op, "val$seed");
        if (seed instanceof Integer) {
            return new OfIntegers(op);
        } else if (seed instanceof Long) {
            return new OfLongs(op);
        }
        return seed instanceof Double ? new OfDoubles(op) : null;
    }

    abstract boolean isBox(Object value);

    abstract long unbox(Object box);

    abstract Object box(long word);

    @Override
    public final void accept(Object element) {
        Item.emit(words(elementsAreValues ? element : accumulator.apply(seed, element)));
    }

    @Override
    final long[] combine(long[] left, long[] right) {
        return words(combiner.apply(value(left), value(right)));
    }

    @Override
    final long[] words(Object value) {
        boolean isBox = isBox(value);
        long word = isBox ? unbox(value) : keep(value);
        return new long[] {word, isBox ? 0 : 1};
    }

    @Override
    final Object result(long[] words) {
        if (words == null) {
            return seed;
        }
        return elementsAreValues ? combiner.apply(seed, value(words)) : value(words);
    }

    private Object value(long[] words) {
        return words[1] == 0 ? box(words[0]) : kept(words[0]);
    }

    private synchronized long keep(Object stray) {
        strays.add(stray);
        return strays.size() - 1;
    }

    /** Each value is folded once, so it can be forgotten now. */
    private synchronized Object kept(long number) {
        return strays.set((int) number, null);
    }

    private static final class OfIntegers extends SundaBoxedReduction {
        OfIntegers(TerminalOp<Object, ?> op) {
            super(op);
        }

        @Override
        boolean isBox(Object value) {
            return value instanceof Integer;
        }

        @Override
        long unbox(Object box) {
            return (Integer) box;
        }

        @Override
        Object box(long word) {
            return (int) word;
        }
    }

    private static final class OfLongs extends SundaBoxedReduction {
        OfLongs(TerminalOp<Object, ?> op) {
            super(op);
        }

        @Override
        boolean isBox(Object value) {
            return value instanceof Long;
        }

        @Override
        long unbox(Object box) {
            return (Long) box;
        }

        @Override
        Object box(long word) {
            return word;
        }
    }

    private static final class OfDoubles extends SundaBoxedReduction {
        OfDoubles(TerminalOp<Object, ?> op) {
            super(op);
        }

        @Override
        boolean isBox(Object value) {
            return value instanceof Double;
        }

        @Override
        long unbox(Object box) {
            return bits((Double) box);
        }

        @Override
        Object box(long word) {
            return real(word);
        }
    }
}
