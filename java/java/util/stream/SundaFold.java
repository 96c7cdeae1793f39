package java.util.stream;

import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoublePredicate;
import java.util.function.IntBinaryOperator;
import java.util.function.IntPredicate;
import java.util.function.LongBinaryOperator;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import sunda.runtime.Call;
import sunda.runtime.Item;

/**
 * A terminal operation whose state fits into a few words. As the last sink of a chain it emits each item's words. Kernels
 * inline the {@code accept} methods and {@link #combine}; the JVM's share of the items goes through the stock operation.
 */
abstract class SundaFold implements Sink<Object>, SundaTerminal {
    private final TerminalOp<Object, ?> op;

    SundaFold(TerminalOp<Object, ?> op) {
        this.op = op;
    }

    abstract long[] combine(long[] left, long[] right);

    /** The words for what the stock operation made of some items, or null if that adds nothing. */
    abstract long[] words(Object stockResult);

    /** What the stock operation would return. The words are null if no item gave any. */
    abstract Object result(long[] words);

    boolean stopsAtFirstValue() {
        return false;
    }

    long[] runOnJvm(PipelineHelper<Object> stages, SundaSource source, long from, long to) {
        return words(op.evaluateSequential(stages, source.part(from, to).spliterator()));
    }

    @Override
    public void accept(Object element) {
        throw new IllegalStateException("a primitive fold was given an object");
    }

    @Override
    public final Object run(Call call, PipelineHelper<Object> stages, SundaSource source) {
        return result(call.run(new Folding(source, stages, this)));
    }

    static long bits(double value) {
        return Double.doubleToRawLongBits(value);
    }

    static double real(long bits) {
        return Double.longBitsToDouble(bits);
    }

    private static final class Folding extends SundaJob {
        private final SundaFold fold;

        Folding(SundaSource source, PipelineHelper<Object> stages, SundaFold fold) {
            super(source, 0, stages, fold);
            this.fold = fold;
        }

        @Override
        public long[] combine(long[] left, long[] right) {
            return fold.combine(left, right);
        }

        @Override
        public long[] runOnJvm(long from, long to) {
            return fold.runOnJvm(stages, source, from, to);
        }

        @Override
        public boolean stopsAtFirstValue() {
            return fold.stopsAtFirstValue();
        }
    }

    /** Folds the primitive elements themselves. Without an identity the result is an optional. */
    abstract static class OfElements extends SundaFold {
        private final StreamShape shape;
        private final long[] identity;

        OfElements(TerminalOp<Object, ?> op, long[] identity) {
            super(op);
            shape = op.inputShape();
            this.identity = identity;
        }

        @Override
        public final void accept(int value) {
            Item.emit(new long[] {value});
        }

        @Override
        public final void accept(long value) {
            Item.emit(new long[] {value});
        }

        @Override
        public final void accept(double value) {
            Item.emit(new long[] {bits(value)});
        }

        @Override
        final long[] words(Object stockResult) {
            if (stockResult instanceof OptionalInt optional) {
                return optional.isPresent() ? new long[] {optional.getAsInt()} : null;
            } else if (stockResult instanceof OptionalLong optional) {
                return optional.isPresent() ? new long[] {optional.getAsLong()} : null;
            } else if (stockResult instanceof OptionalDouble optional) {
                return optional.isPresent() ? new long[] {bits(optional.getAsDouble())} : null;
            }
            return new long[] {stockResult instanceof Double value ? bits(value) : ((Number) stockResult).longValue()};
        }

        @Override
        final Object result(long[] words) {
            if (identity == null) {
                return switch (shape) {
                    case INT_VALUE -> words == null ? OptionalInt.empty() : OptionalInt.of((int) words[0]);
                    case LONG_VALUE -> words == null ? OptionalLong.empty() : OptionalLong.of(words[0]);
                    default -> words == null ? OptionalDouble.empty() : OptionalDouble.of(real(words[0]));
                };
            }
            // As on the stock JVM the identity takes part, which shows in reduce(0, Math::max) and in 0.0 + -0.0.
            long word = (words == null ? identity : combine(identity, words))[0];
            return switch (shape) {
                case INT_VALUE -> (Object) (int) word;
                case LONG_VALUE -> (Object) word;
                default -> (Object) real(word);
            };
        }
    }

    static final class IntReduction extends OfElements {
        private final IntBinaryOperator operator;

        IntReduction(TerminalOp<Object, ?> op, long[] identity, IntBinaryOperator operator) {
            super(op, identity);
            this.operator = operator;
        }

        @Override
        long[] combine(long[] left, long[] right) {
            int value = operator.applyAsInt((int) left[0], (int) right[0]);
            return new long[] {value};
        }
    }

    static final class LongReduction extends OfElements {
        private final LongBinaryOperator operator;

        LongReduction(TerminalOp<Object, ?> op, long[] identity, LongBinaryOperator operator) {
            super(op, identity);
            this.operator = operator;
        }

        @Override
        long[] combine(long[] left, long[] right) {
            long value = operator.applyAsLong(left[0], right[0]);
            return new long[] {value};
        }
    }

    static final class DoubleReduction extends OfElements {
        private final DoubleBinaryOperator operator;

        DoubleReduction(TerminalOp<Object, ?> op, long[] identity, DoubleBinaryOperator operator) {
            super(op, identity);
            this.operator = operator;
        }

        @Override
        long[] combine(long[] left, long[] right) {
            double value = operator.applyAsDouble(real(left[0]), real(right[0]));
            return new long[] {bits(value)};
        }
    }

    /** {@code findFirst}, and {@code findAny}, for which the first will do. */
    static final class First extends OfElements {
        First(TerminalOp<Object, ?> op) {
            super(op, null);
        }

        @Override
        long[] combine(long[] left, long[] right) {
            return new long[] {left[0]};
        }

        @Override
        boolean stopsAtFirstValue() {
            return true;
        }
    }

    static final class Count extends SundaFold {
        Count(TerminalOp<Object, ?> op) {
            super(op);
        }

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
        long[] words(Object stockResult) {
            return new long[] {(Long) stockResult};
        }

        @Override
        Object result(long[] words) {
            return words == null ? 0L : words[0];
        }
    }

    /** {@code anyMatch}, {@code allMatch} and {@code noneMatch}. Only an item that decides the result gives a value. */
    static final class Match extends SundaFold {
        private final Object predicate;
        private final boolean decidingAnswer;
        private final boolean decidedResult;

        Match(TerminalOp<Object, ?> op, Object predicate, boolean decidingAnswer, boolean decidedResult) {
            super(op);
            this.predicate = predicate;
            this.decidingAnswer = decidingAnswer;
            this.decidedResult = decidedResult;
        }

        @Override
        @SuppressWarnings("unchecked")
        public void accept(Object element) {
            answered(((Predicate<Object>) predicate).test(element));
        }

        @Override
        public void accept(int value) {
            answered(((IntPredicate) predicate).test(value));
        }

        @Override
        public void accept(long value) {
            answered(((LongPredicate) predicate).test(value));
        }

        @Override
        public void accept(double value) {
            answered(((DoublePredicate) predicate).test(value));
        }

        private void answered(boolean answer) {
            if (answer == decidingAnswer) {
                Item.emit(new long[] {1});
            }
        }

        @Override
        long[] combine(long[] left, long[] right) {
            return new long[] {1};
        }

        @Override
        boolean stopsAtFirstValue() {
            return true;
        }

        @Override
        long[] words(Object stockResult) {
            return stockResult.equals(decidedResult) ? new long[] {1} : null;
        }

        @Override
        Object result(long[] words) {
            return (words != null) == decidedResult;
        }
    }
}
