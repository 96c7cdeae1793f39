package java.util.stream;

import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.ToDoubleFunction;
import sunda.runtime.Fields;
import sunda.runtime.Operator;

/** A floating sum over objects that has a function in its terminal operation. A device computes the terms, and the JVM adds them. */
abstract class SundaTerms extends SundaBuffer {
    private SundaTerms(boolean filters) {
        super(StreamShape.DOUBLE_VALUE, filters);
    }

    /** For {@code summingDouble}, {@code averagingDouble} and {@code summarizingDouble}; null for any other collector. */
    static SundaTerms ofCollector(TerminalOp<Object, ?> op, boolean filters) {
        Object accumulator = Fields.reference(op, "val$accumulator");
        Class<?> type = accumulator.getClass();
        boolean mapsToDouble = type.getNestHost() == Collectors.class && Fields.has(type, "arg$1") && !Fields.has(type, "arg$2")
                && type.getDeclaredFields()[0].getType() == ToDoubleFunction.class;
        return mapsToDouble ? new OfCollector(accumulator, filters) : null;
    }

    /** For {@code reduce(seed, (sum, x) -> sum + g(x), Double::sum)}, and products likewise. */
    static SundaTerms ofReduction(TerminalOp<Object, ?> op, Operator operator, boolean filters) {
        return new OfReduction(op, operator, filters);
    }

    abstract double termOf(Object element);

    /** The state of a leaf's sink after one more term. */
    abstract Object add(Object state, double term);

    @Override
    final Sink<?> before(SundaStore store) {
        return new Sink<Object>() {
            @Override
            public void accept(Object element) {
                store.accept(termOf(element));
            }
        };
    }

    @Override
    @SuppressWarnings("unchecked")
    final Sink<Object> before(Sink<Object> leafSink) {
        ReduceOps.Box<Object> box = (ReduceOps.Box<Object>) leafSink;
        Sink<?> adding = new Sink.OfDouble() {
            @Override
            public void accept(double term) {
                box.state = add(box.state, term);
            }
        };
        return (Sink<Object>) adding;
    }

    /** The JDK's own accumulator adds the terms: a copy of it, whose function only unboxes. */
    private static final class OfCollector extends SundaTerms implements ToDoubleFunction<Object> {
        private final ToDoubleFunction<Object> function;
        private final BiConsumer<Object, Object> adder;

        OfCollector(Object accumulator, boolean filters) {
            super(filters);
            function = Fields.reference(accumulator, "arg$1");
            adder = Fields.lambdaLike(accumulator, this);
        }

        @Override
        double termOf(Object element) {
            return function.applyAsDouble(element);
        }

        @Override
        Object add(Object state, double term) {
            adder.accept(state, term);
            return state;
        }

        @Override
        public double applyAsDouble(Object term) {
            return (Double) term;
        }
    }

    private static final class OfReduction extends SundaTerms {
        private final Object neutral;
        private final BiFunction<Object, Object, Object> reducer;
        private final BinaryOperator<Object> combiner;

        OfReduction(TerminalOp<Object, ?> op, Operator operator, boolean filters) {
            super(filters);
            neutral = operator.neutral();
            reducer = Fields.reference(op, "val$reducer");
            combiner = Fields.reference(op, "val$combiner");
        }

        @Override
        double termOf(Object element) {
            return (Double) reducer.apply(neutral, element);
        }

        @Override
        Object add(Object state, double term) {
            return combiner.apply(state, term);
        }
    }
}
