package java.util.stream;

import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import sunda.runtime.Fields;
import sunda.runtime.Operator;

/** For {@code reduce(seed, (sum, x) -> sum + g(x), Double::sum)} and products likewise: a device computes the terms, and the JVM adds. */
final class SundaTerms extends SundaBuffer {
    private final boolean filters;
    private final Object neutral;
    private final BiFunction<Object, Object, Object> reducer;
    private final BinaryOperator<Object> combiner;

    SundaTerms(TerminalOp<Object, ?> op, Operator operator, boolean filters) {
        super(null);
        this.filters = filters;
        neutral = operator.neutral();
        reducer = Fields.reference(op, "val$reducer");
        combiner = Fields.reference(op, "val$combiner");
    }

    @Override
    Contents contents(SundaTerminal terminal, long first, SundaRoom room) {
        return new Terms(SundaStore.in(room, StreamShape.DOUBLE_VALUE, filters));
    }

    private final class Terms implements Contents, Sink<Object> {
        private final SundaStore store;

        Terms(SundaStore store) {
            this.store = store;
        }

        @Override
        public Sink<?> sink() {
            return this;
        }

        @Override
        public void accept(Object element) {
            store.accept(((Double) reducer.apply(neutral, element)).doubleValue());
        }

        @Override
        @SuppressWarnings("unchecked")
        public void deliver(int from, int to, Sink<Object> leafSink) {
            ReduceOps.Box<Object> box = SundaFold.boxOf(leafSink);
            Sink<?> adding = new Sink.OfDouble() {
                @Override
                public void accept(double term) {
                    box.state = combiner.apply(box.state, term);
                }
            };
            store.deliver(from, to, (Sink<Object>) adding);
        }
    }
}
