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
    /** Null unless the stages multiply values. */
    private SundaStages multiplying;

    abstract long[] combine(long[] left, long[] right);

    /** Adds what some items gave to a leaf's sink. */
    abstract void addTo(Sink<Object> leafSink, long[] words);

    Work.Output kind() {
        return Work.Output.FOLD;
    }

    /** As {@link Work#selectsInEachLeaf}. */
    boolean selectsInEachLeaf(boolean isWholeCall) {
        return false;
    }

    /** The number of words. */
    int width() {
        return 1;
    }

    final SundaFold after(SundaStages stages) {
        multiplying = stages.multiplies ? stages : null;
        return this;
    }

    /** The words for one value. A fold has this method for its stream's shape. */
    long[] wordsFor(Object element) {
        throw new IllegalStateException("a primitive fold was given an object");
    }

    long[] wordsFor(int value) {
        throw new IllegalStateException("this fold takes no int");
    }

    long[] wordsFor(long value) {
        throw new IllegalStateException("this fold takes no long");
    }

    long[] wordsFor(double value) {
        throw new IllegalStateException("this fold takes no double");
    }

    @Override
    public void accept(Object element) {
        Item.emit(wordsFor(element));
    }

    @Override
    public void accept(int value) {
        Item.emit(wordsFor(value));
    }

    @Override
    public void accept(long value) {
        Item.emit(wordsFor(value));
    }

    @Override
    public void accept(double value) {
        Item.emit(wordsFor(value));
    }

    /** An item emits only once, so one with several values folds them first. */
    SundaExpansion expansion(SundaStages stages) {
        return new SundaExpansion(stages, false) {
            @Override
            Sink<Object> open() {
                return new Gathering(SundaFold.this);
            }

            @Override
            void close(Sink<Object> own, boolean hasEnded) {
                Gathering gathering = (Gathering) own;
                if (hasEnded && gathering.hasWords) {
                    long[] words = new long[width()];
                    copy(gathering.words, words, width());
                    Item.emit(words);
                }
            }
        };
    }

    @Override
    public final Work work(SundaTerminal terminal, long from, long to) {
        return new Folding(terminal, this, multiplying == null ? this : expansion(multiplying));
    }

    /** The compiler writes out a recursion that counts a constant down, so the words stay in registers. */
    private static void copy(long[] from, long[] to, int count) {
        if (count > 0) {
            to[count - 1] = from[count - 1];
            copy(from, to, count - 1);
        }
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

        Folding(SundaTerminal terminal, SundaFold fold, Sink<Object> last) {
            super(fold.kind(), terminal, 0, terminal.source.size, last);
            this.terminal = terminal;
            this.fold = fold;
        }

        @Override
        public long[] combine(long[] left, long[] right) {
            return fold.combine(left, right);
        }

        @Override
        public boolean selectsInEachLeaf(boolean isWholeCall) {
            return fold.selectsInEachLeaf(isWholeCall);
        }

        @Override
        public void deliver(Leaf leaf, long[] words) {
            fold.addTo(terminal.sinkOf(leaf), words);
        }
    }

    private static final class Gathering implements SundaExpansion.OfAnyShape {
        private final SundaFold fold;
        private final long[] words;
        private boolean hasWords;

        Gathering(SundaFold fold) {
            this.fold = fold;
            words = new long[fold.width()];
        }

        private void add(long[] next) {
            if (hasWords) {
                copy(fold.combine(words, next), words, next.length);
            } else {
                copy(next, words, next.length);
            }
            hasWords = true;
        }

        @Override
        public void accept(Object element) {
            add(fold.wordsFor(element));
        }

        @Override
        public void accept(int value) {
            add(fold.wordsFor(value));
        }

        @Override
        public void accept(long value) {
            add(fold.wordsFor(value));
        }

        @Override
        public void accept(double value) {
            add(fold.wordsFor(value));
        }
    }

    static final class IntReduction extends SundaFold {
        private final IntBinaryOperator operator;

        IntReduction(IntBinaryOperator operator) {
            this.operator = operator;
        }

        @Override
        long[] wordsFor(int value) {
            return new long[] {value};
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
        long[] wordsFor(long value) {
            return new long[] {value};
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
        long[] wordsFor(double value) {
            return new long[] {bits(value)};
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
        long[] wordsFor(Object element) {
            return new long[] {1};
        }

        @Override
        long[] wordsFor(int value) {
            return new long[] {1};
        }

        @Override
        long[] wordsFor(long value) {
            return new long[] {1};
        }

        @Override
        long[] wordsFor(double value) {
            return new long[] {1};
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
        long[] wordsFor(Object element) {
            return words(reducer.apply(neutral, element));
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
            long word = Operator.wordOf(box);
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
