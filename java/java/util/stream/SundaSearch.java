package java.util.stream;

import java.util.Comparator;
import java.util.function.BinaryOperator;
import java.util.function.IntBinaryOperator;
import java.util.function.LongBinaryOperator;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;
import sunda.runtime.Fields;
import sunda.runtime.Item;
import sunda.runtime.Operator;
import sunda.runtime.Work;

/**
 * The output for a terminal operation whose result is one item's. A device only finds that item, and the JVM runs it again into the
 * stock sink. Nothing shows that, since the items have no effect.
 */
abstract class SundaSearch extends SundaFold {
    /** For a reduction that is known to pick the operand with the better key; null for any other. */
    @SuppressWarnings("unchecked")
    static SundaSearch forWinnerOf(Object operator, StreamShape shape) {
        if (shape == StreamShape.REFERENCE) {
            return Best.of((BinaryOperator<Object>) operator);
        }
        return Operator.choosesByKey(operator) ? new Chosen(operator) : null;
    }

    @Override
    Work.Output kind() {
        return Work.Output.SELECTION;
    }

    /** The item's number, and its key. */
    @Override
    int width() {
        return 2;
    }

    @Override
    final void addTo(Sink<Object> leafSink, long[] words) {
        throw new UnsupportedOperationException("the JVM runs the item that was found");
    }

    /** The first item for which the stock sink of a match or a find asks to cancel. */
    static final class First extends SundaSearch {
        private final Supplier<Sink<Object>> sinks;

        First(TerminalOp<Object, ?> op) {
            sinks = Fields.reference(op, "sinkSupplier");
        }

        @Override
        Work.Output kind() {
            return Work.Output.SEARCH;
        }

        @Override
        public void accept(Object element) {
            Sink<Object> sink = sinks.get();
            sink.accept(element);
            report(sink);
        }

        @Override
        public void accept(int value) {
            Sink<Object> sink = sinks.get();
            sink.accept(value);
            report(sink);
        }

        @Override
        public void accept(long value) {
            Sink<Object> sink = sinks.get();
            sink.accept(value);
            report(sink);
        }

        @Override
        public void accept(double value) {
            Sink<Object> sink = sinks.get();
            sink.accept(value);
            report(sink);
        }

        /** JDK 17's flatMap stops early only once it has been asked whether to. */
        @Override
        SundaExpansion expansion(SundaStages stages) {
            return new SundaExpansion(stages, true) {
                @Override
                Sink<Object> open() {
                    return sinks.get();
                }

                @Override
                void prepare(Sink<Object> chain) {
                    chain.cancellationRequested();
                }

                @Override
                void close(Sink<Object> own, boolean hasEnded) {
                    if (hasEnded) {
                        report(own);
                    }
                }
            };
        }

        private static void report(Sink<Object> sink) {
            if (sink.cancellationRequested()) {
                long index = Item.index();
                Item.emit(new long[] {index});
            }
        }

        @Override
        long[] combine(long[] left, long[] right) {
            return new long[] {left[0]};
        }
    }

    /** The int or long that the program's own operator prefers to all others. */
    private static final class Chosen extends SundaSearch {
        private final Object operator;

        Chosen(Object operator) {
            this.operator = operator;
        }

        @Override
        long[] wordsFor(int value) {
            return wordsFor((long) value);
        }

        @Override
        long[] wordsFor(long value) {
            long index = Item.index();
            return new long[] {index, value};
        }

        /** Of two equal values the later counts, since it may have to beat a leaf's identity in a tie. */
        @Override
        long[] combine(long[] left, long[] right) {
            long value = operator instanceof IntBinaryOperator ofInts
                    ? ofInts.applyAsInt((int) left[1], (int) right[1])
                    : ((LongBinaryOperator) operator).applyAsLong(left[1], right[1]);
            long index = value == right[1] ? right[0] : left[0];
            return new long[] {index, value};
        }
    }

    /**
     * {@code min} or {@code max} by a numeric key: the first item with the best. Other comparators need not be transitive, and
     * then the stock stream's grouping decides.
     */
    private abstract static class Best extends SundaSearch {
        /** Turns a key into one of which the least is best. */
        private final long mask;

        private Best(BinaryOperator<Object> operator) {
            BinaryOperator<Integer> ofIntegers = Fields.lambdaLike(operator, Comparator.naturalOrder());
            mask = ofIntegers.apply(0, -1) == 0 ? -1 : 0;
        }

        /** Null for any other operator. */
        static Best of(BinaryOperator<Object> operator) {
            if (operator.getClass().getNestHost() != BinaryOperator.class) {
                return null;
            }
            Object comparator = Fields.reference(operator, "arg$1");
            Class<?> type = comparator.getClass();
            if (type.getNestHost() != Comparator.class || !Fields.has(type, "arg$1")) {
                return null;
            }
            Class<?> key = type.getDeclaredFields()[0].getType();
            if (key == ToIntFunction.class) {
                return new ByInt(operator, Fields.reference(comparator, "arg$1"));
            } else if (key == ToLongFunction.class) {
                return new ByLong(operator, Fields.reference(comparator, "arg$1"));
            }
            return key == ToDoubleFunction.class ? new ByDouble(operator, Fields.reference(comparator, "arg$1")) : null;
        }

        /** Longs that are in the order of the keys. */
        abstract long rankOf(Object element);

        @Override
        final long[] wordsFor(Object element) {
            long rank = rankOf(element) ^ mask;
            long index = Item.index();
            return new long[] {index, rank};
        }

        @Override
        final long[] combine(long[] left, long[] right) {
            boolean keepsLeft = left[1] <= right[1];
            long index = keepsLeft ? left[0] : right[0];
            long rank = keepsLeft ? left[1] : right[1];
            return new long[] {index, rank};
        }
    }

    private static final class ByInt extends Best {
        private final ToIntFunction<Object> key;

        ByInt(BinaryOperator<Object> operator, ToIntFunction<Object> key) {
            super(operator);
            this.key = key;
        }

        @Override
        long rankOf(Object element) {
            return key.applyAsInt(element);
        }
    }

    private static final class ByLong extends Best {
        private final ToLongFunction<Object> key;

        ByLong(BinaryOperator<Object> operator, ToLongFunction<Object> key) {
            super(operator);
            this.key = key;
        }

        @Override
        long rankOf(Object element) {
            return key.applyAsLong(element);
        }
    }

    private static final class ByDouble extends Best {
        private final ToDoubleFunction<Object> key;

        ByDouble(BinaryOperator<Object> operator, ToDoubleFunction<Object> key) {
            super(operator);
            this.key = key;
        }

        @Override
        long rankOf(Object element) {
            return SundaOrder.rankOf(key.applyAsDouble(element));
        }
    }
}
