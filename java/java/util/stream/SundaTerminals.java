package java.util.stream;

import java.util.Spliterator;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import sunda.runtime.Fields;
import sunda.runtime.Leaf;
import sunda.runtime.Work;

/** The kinds of {@link SundaTerminal}: one for each of the JDK's kinds of task. */
final class SundaTerminals {
    private SundaTerminals() {
    }

    /** All items call one sink, on a device too. */
    static final class Direct implements SundaOutput {
        private final Sink<?> sink;

        Direct(Sink<?> sink) {
            this.sink = sink;
        }

        @Override
        public Work work(SundaTerminal terminal, long from, long to) {
            return new SundaWork(Work.Output.DIRECT, terminal, 0, terminal.source.size, sink);
        }
    }

    static final class ForEach extends SundaTerminal {
        private final Sink<Object> action;

        ForEach(SundaOrigin origin, AbstractPipeline<?, Object, ?> stages, SundaOutput output, Sink<Object> action) {
            super(origin, stages, output);
            this.action = action;
        }

        @Override
        Sink<Object> newSink(Leaf leaf) {
            return action;
        }

        @Override
        Object result() {
            return null;
        }
    }

    /** One leaf of a stock task, whose sink has begun. */
    static final class OneLeaf extends SundaTerminal {
        private final Sink<Object> sink;

        OneLeaf(SundaOrigin origin, AbstractPipeline<?, Object, ?> stages, SundaOutput output, Sink<Object> sink) {
            super(origin, origin.source.size, stages, output);
            this.sink = sink;
        }

        @Override
        Sink<Object> newSink(Leaf leaf) {
            return sink;
        }

        @Override
        Object result() {
            return null;
        }
    }

    /** A leaf that begins before its turn keeps its values until all leaves before it have ended. */
    static final class ForEachOrdered extends SundaTerminal {
        private final Sink<Object> action;
        private final Node<Object>[] waiting;
        /** The first leaf whose values the action has not all had. */
        private int turn;

        @SuppressWarnings("unchecked")
        ForEachOrdered(SundaOrigin origin, AbstractPipeline<?, Object, ?> stages, SundaOutput output, Sink<Object> action) {
            super(origin, stages, output);
            this.action = action;
            waiting = (Node<Object>[]) new Node<?>[leaves.count() + 1];
        }

        @Override
        synchronized Sink<Object> newSink(Leaf leaf) {
            return leaf.number == turn ? action : newBuilder(stages, Nodes.castingArray());
        }

        @Override
        public Object end(Leaf leaf) {
            Sink<Object> sink = takeSink(leaf);
            Node<Object> values = sink == action ? Nodes.emptyNode(stages.getOutputShape()) : ((Node.Builder<Object>) sink).build();
            for (Node<Object> due = dueAfterEnd(leaf, values); due != null; due = nextDue()) {
                due.forEach(action);
            }
            return null;
        }

        private synchronized Node<Object> dueAfterEnd(Leaf leaf, Node<Object> values) {
            waiting[leaf.number] = values;
            return leaf.number == turn ? values : null;
        }

        private synchronized Node<Object> nextDue() {
            waiting[turn] = null;
            return waiting[++turn];
        }

        @Override
        Object result() {
            return null;
        }
    }

    /** Any reduction or collector. */
    static final class Reduce<S extends ReduceOps.AccumulatingSink<Object, Object, S>> extends SundaTerminal {
        private final ReduceOps.ReduceOp<Object, Object, S> op;

        @SuppressWarnings("unchecked")
        Reduce(SundaOrigin origin, AbstractPipeline<?, Object, ?> stages, SundaOutput output, TerminalOp<Object, ?> op) {
            super(origin, stages, output);
            this.op = (ReduceOps.ReduceOp<Object, Object, S>) op;
        }

        @Override
        Sink<Object> newSink(Leaf leaf) {
            Sink<Object> sink = op.makeSink();
            sink.begin(-1);
            return sink;
        }

        @Override
        public Object end(Leaf leaf) {
            return takeSink(leaf);
        }

        @Override
        @SuppressWarnings("unchecked")
        public Object combine(Object left, Object right) {
            ((S) left).combine((S) right);
            return left;
        }

        @Override
        Object result() {
            return ((Supplier<?>) leaves.result()).get();
        }
    }

    /** The matches and the finds. Their sinks ask to cancel once they have the result. */
    static final class ShortCircuit extends SundaTerminal {
        private final TerminalOp<Object, ?> op;
        private final boolean isMatch;
        private final boolean needsFirst;
        private Leaf decider;

        ShortCircuit(SundaOrigin origin, AbstractPipeline<?, Object, ?> stages, SundaOutput output, TerminalOp<Object, ?> op) {
            super(origin, stages, output);
            this.op = op;
            isMatch = SundaOps.kindOf(op) == SundaOps.Kind.MATCH;
            needsFirst = !isMatch && StreamOpFlag.ORDERED.isKnown(stages.getStreamAndOpFlags());
        }

        @Override
        public boolean shortCircuits() {
            return true;
        }

        /** Where many items would do, {@code findAny} nearly always gives the first that the caller meets. */
        @Override
        public int firstLeaf() {
            return isMatch || needsFirst ? 0 : leaves.firstOfCaller();
        }

        @Override
        Sink<Object> newSink(Leaf leaf) {
            return Fields.<Supplier<Sink<Object>>>reference(op, "sinkSupplier").get();
        }

        @Override
        public void run(Leaf leaf, long from, long to) {
            Sink<Object> sink = sinkOf(leaf);
            Sink<Object> chain = stages.wrapSink(sink);
            Spliterator<Object> items = source.part(from, to).spliterator();
            while (!chain.cancellationRequested() && items.tryAdvance(chain)) {
                continue;
            }
            if (sink.cancellationRequested()) {
                decide(leaf);
            }
        }

        private synchronized void decide(Leaf leaf) {
            if (decider == null || needsFirst && leaf.number < decider.number) {
                decider = leaf;
                leaves.cancelFrom(needsFirst ? leaf.number : 0);
            }
        }

        @Override
        Object result() {
            if (isMatch) {
                return (decider != null) == SundaOps.resultOfShortCircuit(op);
            }
            return decider != null ? ((Supplier<?>) decider.sink).get() : Fields.reference(op, "emptyValue");
        }
    }

    /** One value for each item, which goes straight to its place in the result. */
    static final class ToArray extends SundaTerminal {
        private final SundaStore store;

        ToArray(SundaOrigin origin, AbstractPipeline<?, Object, ?> stages, SundaStore store) {
            super(origin, stages, new Direct(store));
            this.store = store;
        }

        @Override
        Sink<Object> newSink(Leaf leaf) {
            throw new UnsupportedOperationException("each run has a sink of its own");
        }

        @Override
        public void run(Leaf leaf, long from, long to) {
            source.part(from, to).spliterator().forEachRemaining(stages.wrapSink(store.filledFrom((int) from)));
        }

        @Override
        Object result() {
            return store.node();
        }
    }

    /** A node of values for each leaf, in a tree like that of the leaves. */
    static final class ToTree extends SundaTerminal {
        private final IntFunction<Object[]> generator;

        ToTree(SundaOrigin origin, AbstractPipeline<?, Object, ?> stages, SundaOutput output, IntFunction<Object[]> generator) {
            super(origin, stages, output);
            this.generator = generator;
        }

        @Override
        Sink<Object> newSink(Leaf leaf) {
            return newBuilder(stages, generator);
        }

        @Override
        public Object end(Leaf leaf) {
            return ((Node.Builder<Object>) takeSink(leaf)).build();
        }

        @Override
        @SuppressWarnings("unchecked")
        public Object combine(Object left, Object right) {
            return Nodes.conc(stages.getOutputShape(), (Node<Object>) left, (Node<Object>) right);
        }

        @Override
        Object result() {
            return leaves.result();
        }
    }

    private static Sink<Object> newBuilder(AbstractPipeline<?, Object, ?> stages, IntFunction<Object[]> generator) {
        Sink<Object> builder = stages.makeNodeBuilder(-1, generator);
        builder.begin(-1);
        return builder;
    }
}
