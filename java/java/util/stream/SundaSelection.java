package java.util.stream;

import java.util.Comparator;
import java.util.function.BinaryOperator;
import java.util.function.DoubleBinaryOperator;
import java.util.function.IntBinaryOperator;
import java.util.function.LongBinaryOperator;
import sunda.runtime.Fields;
import sunda.runtime.Item;
import sunda.runtime.KeyComparison;
import sunda.runtime.Work;

/**
 * The output for a reduction that keeps the value with the best key, as {@code min} and {@code max} do. Other comparators and operators
 * need not be transitive, and then the stock stream's grouping decides.
 */
abstract class SundaSelection extends SundaSearch {
    /** Turns a rank into one of which the least is best. */
    private final long mask;
    private final boolean keepsFirst;

    private SundaSelection(boolean keepsLesser, boolean keepsFirst) {
        mask = keepsLesser ? 0 : -1;
        this.keepsFirst = keepsFirst;
    }

    /**
     * Null for any other operator. A selection cannot have items that exit or draw random numbers, so it is not used where a buffer
     * would do about as well.
     *
     * @param hasSeed whether each leaf starts from a value of the program's
     * @param buffersWell whether the stages make the values, and few of them
     */
    @SuppressWarnings("unchecked")
    static SundaSelection of(Object operator, StreamShape shape, boolean hasSeed, boolean buffersWell) {
        if (operator.getClass().getNestHost() != BinaryOperator.class) {
            KeyComparison keys = shape == StreamShape.REFERENCE && buffersWell ? null : KeyComparison.of(operator);
            return keys == null || keys.ifLess == keys.ifGreater
                    ? null
                    : new ByComparison(operator, keys, keys.ifLess < 0, keys.ifEqual < 0, hasSeed);
        }
        Object comparator = Fields.reference(operator, "arg$1");
        int direction = Fields.<BinaryOperator<Integer>>lambdaLike(operator, Comparator.naturalOrder()).apply(0, -1) == 0 ? -1 : 1;
        SundaOrder order = SundaOrder.of(comparator);
        if (order != null) {
            return order.keyCount() > 1 || buffersWell && !order.hasPrimitiveKey() ? null : new ByOrder(order, direction > 0);
        }
        KeyComparison keys = buffersWell ? null : KeyComparison.of(comparator);
        return keys == null || direction * keys.ifLess <= 0 == direction * keys.ifGreater <= 0
                ? null
                : new ByComparison(comparator, keys, direction * keys.ifLess <= 0, direction * keys.ifEqual <= 0, hasSeed);
    }

    @Override
    final Work.Output kind() {
        return Work.Output.SELECTION;
    }

    /** The item's number, its rank, and the type of its key. */
    @Override
    final int width() {
        return 3;
    }

    final long[] wordsFor(long rank, int type) {
        long index = Item.index();
        return new long[] {index, rank ^ mask, type};
    }

    @Override
    final long[] combine(long[] left, long[] right) {
        boolean keepsLeft = left[1] < right[1] || left[1] == right[1] && keepsFirst;
        boolean areComparable = left[2] == right[2] && (left[0] | right[0]) >= 0;
        long index = !areComparable ? Work.NO_ITEM : keepsLeft ? left[0] : right[0];
        long rank = keepsLeft ? left[1] : right[1];
        return new long[] {index, rank, left[2]};
    }

    /** By a comparator that the JDK has made of one key. */
    private static final class ByOrder extends SundaSelection {
        private final SundaOrder order;

        ByOrder(SundaOrder order, boolean keepsLesser) {
            super(keepsLesser, true);
            this.order = order;
        }

        @Override
        long[] wordsFor(Object element) {
            SundaOrder.Keys keys = new SundaOrder.Keys();
            order.addKeys(element, 0, keys);
            if (!SundaOrder.Keys.areNumbers(keys.types)) {
                throw new IllegalArgumentException("a key that is no number");
            }
            return wordsFor(keys.rank, keys.types);
        }
    }

    /** By a comparator or an operator of the program's. */
    private static final class ByComparison extends SundaSelection {
        private final Object function;
        private final KeyComparison keys;
        private final boolean hasSeed;

        ByComparison(Object function, KeyComparison keys, boolean keepsLesser, boolean keepsFirst, boolean hasSeed) {
            super(keepsLesser, keepsFirst);
            this.function = function;
            this.keys = keys;
            this.hasSeed = hasSeed;
        }

        @Override
        boolean selectsInEachLeaf(boolean isWholeCall) {
            return !keys.ordersAllKeys() && (hasSeed || !isWholeCall);
        }

        @Override
        @SuppressWarnings("unchecked")
        long[] wordsFor(Object element) {
            KeyComparison.watch(function);
            if (function instanceof Comparator<?> comparator) {
                ((Comparator<Object>) comparator).compare(element, element);
            } else {
                ((BinaryOperator<Object>) function).apply(element, element);
            }
            return wordsFor(keys.rank(), 0);
        }

        @Override
        long[] wordsFor(int value) {
            KeyComparison.watch(function);
            ((IntBinaryOperator) function).applyAsInt(value, value);
            return wordsFor(keys.rank(), 0);
        }

        @Override
        long[] wordsFor(long value) {
            KeyComparison.watch(function);
            ((LongBinaryOperator) function).applyAsLong(value, value);
            return wordsFor(keys.rank(), 0);
        }

        @Override
        long[] wordsFor(double value) {
            KeyComparison.watch(function);
            ((DoubleBinaryOperator) function).applyAsDouble(value, value);
            return wordsFor(keys.rank(), 0);
        }
    }
}
