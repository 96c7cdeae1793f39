package java.util.stream;

import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.DoubleBinaryOperator;
import java.util.function.IntBinaryOperator;
import java.util.function.LongBinaryOperator;
import sunda.runtime.Fields;
import sunda.runtime.Item;
import sunda.runtime.Leaf;
import sunda.runtime.Operator;
import sunda.runtime.Work;

/**
 * The output for a terminal operation whose state fits into a few words, and whose result shows no grouping. As the last sink of a
 * chain it emits each item's words. Kernels inline the {@code accept} methods and {@link #combine}.
 */
abstract class SundaFold implements Sink<Object>, SundaOutput {
    abstract long[] combine(long[] left, long[] right);

    /** Adds what some items gave to a leaf's sink. */
    abstract void addTo(Sink<Object> leafSink, long[] words);

    Work.Output kind() {
        return Work.Output.FOLD;
    }

    @Override
    public void accept(Object element) {
        throw new IllegalStateException("a primitive fold was given an object");
    }

    @Override
    public final Work work(SundaTerminal terminal, long from, long to) {
        return new Folding(terminal, this);
    }

    static long bits(double value) {
        return Double.doubleToRawLongBits(value);
    }

    static double real(long bits) {
        return Double.longBitsToDouble(bits);
    }

    @SuppressWarnings("unchecked")
    static ReduceOps.Box<Object> boxOf(Sink<Object> leafSink) {
        return (ReduceOps.Box<Object>) leafSink;
    }

    private static final class Folding extends SundaWork {
        private final SundaTerminal terminal;
        private final SundaFold fold;

        Folding(SundaTerminal terminal, SundaFold fold) {
            super(fold.kind(), terminal, 0, terminal.source.size, fold);
            this.terminal = terminal;
            this.fold = fold;
        }

        @Override
        public long[] combine(long[] left, long[] right) {
            return fold.combine(left, right);
        }

        @Override
        public void deliver(Leaf leaf, long[] words) {
            fold.addTo(terminal.sinkOf(leaf), words);
        }
    }

    static final class IntReduction extends SundaFold {
        private final IntBinaryOperator operator;

        IntReduction(IntBinaryOperator operator) {
            this.operator = operator;
        }

        @Override
        public void accept(int value) {
            Item.emit(new long[] {value});
        }

        @Override
        long[] combine(long[] left, long[] right) {
            int value = operator.applyAsInt((int) left[0], (int) right[0]);
            return new long[] {value};
        }

        @Override
        void addTo(Sink<Object> leafSink, long[] words) {
            leafSink.accept((int) words[0]);
        }
    }

    static final class LongReduction extends SundaFold {
        private final LongBinaryOperator operator;

        LongReduction(LongBinaryOperator operator) {
            this.operator = operator;
        }

        @Override
        public void accept(long value) {
            Item.emit(new long[] {value});
        }

        @Override
        long[] combine(long[] left, long[] right) {
            long value = operator.applyAsLong(left[0], right[0]);
            return new long[] {value};
        }

        @Override
        void addTo(Sink<Object> leafSink, long[] words) {
            leafSink.accept(words[0]);
        }
    }

    static final class DoubleReduction extends SundaFold {
        private final DoubleBinaryOperator operator;

        DoubleReduction(DoubleBinaryOperator operator) {
            this.operator = operator;
        }

        @Override
        public void accept(double value) {
            Item.emit(new long[] {bits(value)});
        }

        @Override
        long[] combine(long[] left, long[] right) {
            double value = operator.applyAsDouble(real(left[0]), real(right[0]));
            return new long[] {bits(value)};
        }

        @Override
        void addTo(Sink<Object> leafSink, long[] words) {
            leafSink.accept(real(words[0]));
        }
    }

    static final class Count extends SundaFold {
        @Override
        public void accept(Object element) {
            Item.emit(new long[] {1});
        }

        @Override
        public void accept(int value) {
            Item.emit(new long[] {1});
        }

        @Override
        public void accept(long value) {
            Item.emit(new long[] {1});
        }

        @Override
        public void accept(double value) {
            Item.emit(new long[] {1});
        }

        @Override
        long[] combine(long[] left, long[] right) {
            return new long[] {left[0] + right[0]};
        }

        @Override
        void addTo(Sink<Object> leafSink, long[] words) {
            Fields.setLong(leafSink, "count", Fields.longOf(leafSink, "count") + words[0]);
        }
    }

    /** {@code Stream.reduce} from an Integer, Long or Double, with an {@link Operator} that may be regrouped. */
    static final class BoxedReduction extends SundaFold {
        private final Object neutral;
        private final BiFunction<Object, Object, Object> reducer;
        private final BinaryOperator<Object> combiner;

        BoxedReduction(TerminalOp<Object, ?> op, Operator operator) {
            neutral = operator.neutral();
            reducer = Fields.reference(op, "val$reducer");
            combiner = Fields.reference(op, "val$combiner");
        }

        @Override
        public void accept(Object element) {
            Item.emit(words(reducer.apply(neutral, element)));
        }

        @Override
        long[] combine(long[] left, long[] right) {
            return words(combiner.apply(box(left[0]), box(right[0])));
        }

        @Override
        void addTo(Sink<Object> leafSink, long[] words) {
            boxOf(leafSink).state = combiner.apply(boxOf(leafSink).state, box(words[0]));
        }

        private static long[] words(Object box) {
            long word = box instanceof Double value ? bits(value) : ((Number) box).longValue();
            return new long[] {word};
        }

        private Object box(long word) {
            if (neutral instanceof Integer) {
                return (int) word;
            }
            return neutral instanceof Long ? (Object) word : (Object) real(word);
        }
    }
}
