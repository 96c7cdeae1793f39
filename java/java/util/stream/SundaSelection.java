package java.util.stream;

import java.util.Optional;
import java.util.function.BinaryOperator;
import sunda.runtime.Item;

/** {@code min} or {@code max} by a comparator, of elements that no stage replaces. The word is the winner's position. */
final class SundaSelection extends SundaFold {
    private final SundaSource.OfObjects elements;
    private final BinaryOperator<Object> operator;

    SundaSelection(TerminalOp<Object, ?> op, SundaSource.OfObjects elements, BinaryOperator<Object> operator) {
        super(op);
        this.elements = elements;
        this.operator = operator;
    }

    /** Whether the operator is {@code minBy} or {@code maxBy}, which always return one of their operands. */
    static boolean selects(BinaryOperator<?> operator) {
        return operator.getClass().getClassLoader() == null && operator.getClass().getNestHost() == BinaryOperator.class;
    }

    @Override
    public void accept(Object element) {
        long index = Item.index();
        Item.emit(new long[] {index});
    }

    @Override
    long[] combine(long[] left, long[] right) {
        Object first = elements.element(left[0]);
        long winner = operator.apply(first, elements.element(right[0])) == first ? left[0] : right[0];
        return new long[] {winner};
    }

    @Override
    long[] runOnJvm(PipelineHelper<Object> stages, SundaSource source, long from, long to) {
        Best best = new Best();
        Sink<Object> chain = stages.wrapSink(best);
        for (best.current = from; best.current < to; best.current++) {
            source.push(best.current, chain);
        }
        return words(best);
    }

    @Override
    long[] words(Object best) {
        long index = ((Best) best).index;
        return index < 0 ? null : new long[] {index};
    }

    @Override
    Object result(long[] words) {
        return words == null ? Optional.empty() : Optional.of(elements.element(words[0]));
    }

    private final class Best implements Sink<Object> {
        long current;
        long index = -1;
        private Object element;

        @Override
        public void accept(Object candidate) {
            if (index < 0 || operator.apply(element, candidate) != element) {
                index = current;
                element = candidate;
            }
        }
    }
}
