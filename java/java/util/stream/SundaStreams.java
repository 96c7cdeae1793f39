package java.util.stream;

import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.Spliterator;
import java.util.function.IntFunction;
import jdk.internal.misc.Unsafe;
import sunda.runtime.Call;
import sunda.runtime.Fields;
import sunda.runtime.Item;
import sunda.runtime.Pipeline;
import sunda.runtime.Pools;

/** One parallel evaluation, on its way to Sunda or back to the stock implementation. */
abstract class SundaStreams {
    static {
        // A kernel must not meet these uninitialised, or its first items would exit.
        Unsafe.getUnsafe().ensureClassInitialized(Item.class);
        Unsafe.getUnsafe().ensureClassInitialized(SundaNested.class);
        Unsafe.getUnsafe().ensureClassInitialized(Collectors.class);
    }

    final AbstractPipeline<?, Object, ?> last;
    final Spliterator<?> spliterator;
    /** In a pool of one thread the order of all effects is the same in every run, also of those that race or follow an exception. */
    final boolean isAlone = Pools.threads() == 1;

    @SuppressWarnings("unchecked")
    SundaStreams(PipelineHelper<?> helper, Spliterator<?> spliterator) {
        last = (AbstractPipeline<?, Object, ?>) helper;
        this.spliterator = spliterator;
    }

    @SuppressWarnings("unchecked")
    static <E, R> R evaluate(TerminalOp<E, R> op, PipelineHelper<E> helper, Spliterator<?> source) {
        SundaOps.Kind kind = SundaOps.kindOf(op);
        if (kind == null || kind == SundaOps.Kind.COUNT && helper.exactOutputSizeIfKnown(source) >= 0) {
            return op.evaluateParallel(helper, source);
        }
        return (R) new Operation((TerminalOp<Object, ?>) op, kind, helper, source).evaluate();
    }

    @SuppressWarnings("unchecked")
    static <E> Node<E> evaluateToNode(PipelineHelper<E> helper, Spliterator<?> source, boolean flatten, IntFunction<E[]> generator) {
        return (Node<E>) new ToNode(helper, source, flatten, generator).evaluate();
    }

    /** The stateful stage is the last of a pipeline that ends in {@code toArray}. */
    @SuppressWarnings("unchecked")
    static <E> Node<E> evaluateStateful(AbstractPipeline<?, E, ?> stage, PipelineHelper<E> helper, Spliterator<?> source,
            IntFunction<E[]> generator) {
        if (isSlice(stage) && helper.exactOutputSizeIfKnown(source) > 0 && source.hasCharacteristics(Spliterator.SUBSIZED)) {
            return evaluateToNode(helper, sliceOfSource(stage, helper, source), true, generator);
        }
        if (isOrderedDistinct(stage, helper)) {
            return distinct(helper, source);
        }
        Node<E> sorted = SundaSort.evaluate(stage, helper, source, generator);
        if (sorted != null) {
            return sorted;
        }
        return isCut(stage, helper)
                ? (Node<E>) new Cut(stage, helper, source, generator).evaluate()
                : stage.opEvaluateParallel(helper, source, generator);
    }

    /** The stateful stage is any other. It may leave its work to the spliterator that it returns. */
    @SuppressWarnings("unchecked")
    static <E> Spliterator<E> evaluateStatefulLazily(AbstractPipeline<?, E, ?> stage, PipelineHelper<E> helper, Spliterator<?> source) {
        if (isOrderedDistinct(stage, helper)) {
            return distinct(helper, source).spliterator();
        }
        Node<E> sorted = SundaSort.evaluate(stage, helper, source, Nodes.castingArray());
        if (sorted != null) {
            return sorted.spliterator();
        }
        boolean slicesSource = isSlice(stage) && helper.exactOutputSizeIfKnown(source) >= 0;
        return !slicesSource && isCut(stage, helper)
                ? (Spliterator<E>) new Cut(stage, helper, source, null).evaluate()
                : stage.opEvaluateParallelLazy(helper, source);
    }

    private static boolean isSlice(AbstractPipeline<?, ?, ?> stage) {
        return (stage.sourceOrOpFlags & StreamOpFlag.IS_SIZE_ADJUSTING) != 0;
    }

    /** Before {@code toArray}, the stock stream cuts the source, so that no stage sees what is skipped. */
    private static Spliterator<?> sliceOfSource(AbstractPipeline<?, ?, ?> stage, PipelineHelper<?> helper, Spliterator<?> source) {
        StreamSpliterators.SliceSpliterator<?, ?> slice = (StreamSpliterators.SliceSpliterator<?, ?>) lazily(stage, helper, source);
        long origin = slice.sliceOrigin;
        long fence = slice.sliceFence;
        return switch (helper.getSourceShape()) {
            case INT_VALUE -> new StreamSpliterators.SliceSpliterator.OfInt((Spliterator.OfInt) source, origin, fence);
            case LONG_VALUE -> new StreamSpliterators.SliceSpliterator.OfLong((Spliterator.OfLong) source, origin, fence);
            case DOUBLE_VALUE -> new StreamSpliterators.SliceSpliterator.OfDouble((Spliterator.OfDouble) source, origin, fence);
            case REFERENCE -> new StreamSpliterators.SliceSpliterator.OfRef<>(source, origin, fence);
        };
    }

    @SuppressWarnings("unchecked")
    private static <E> Spliterator<E> lazily(AbstractPipeline<?, E, ?> stage, PipelineHelper<?> helper, Spliterator<?> source) {
        return stage.opEvaluateParallelLazy((PipelineHelper<E>) helper, source);
    }

    /** {@code sorted} asks for its values through {@link #evaluateToNode}, and a needless {@code distinct} does nothing. */
    private static boolean isCut(AbstractPipeline<?, ?, ?> stage, PipelineHelper<?> helper) {
        Class<?> host = stage.getClass().getNestHost();
        return host != SortedOps.class && !(host == DistinctOps.class && StreamOpFlag.DISTINCT.isKnown(helper.getStreamAndOpFlags()));
    }

    private static boolean isOrderedDistinct(AbstractPipeline<?, ?, ?> stage, PipelineHelper<?> helper) {
        int flags = helper.getStreamAndOpFlags();
        return stage.getClass().getNestHost() == DistinctOps.class && StreamOpFlag.ORDERED.isKnown(flags)
                && !StreamOpFlag.DISTINCT.isKnown(flags);
    }

    private static <E> Node<E> distinct(PipelineHelper<E> helper, Spliterator<?> source) {
        TerminalOp<E, Set<E>> toSet = ReduceOps.makeRef(Collector.<E, Set<E>>of(LinkedHashSet::new, Set::add, (left, right) -> {
            left.addAll(right);
            return left;
        }));
        return Nodes.node(evaluate(toSet, helper, source));
    }

    /** The stages' pipeline, followed by this operation. */
    abstract Pipeline pipeline(SundaStages stages, List<Class<?>> functions);

    /** Whether a device can do more than the stages. */
    abstract boolean endsOnDevice(SundaStages stages);

    abstract SundaTerminal terminal(SundaStages stages, SundaOrigin origin);

    /** What the stock operation would return, given the terminal's result. */
    Object finish(Object result) {
        return result;
    }

    /** For a pool of one thread. Null if the operation could tell that a device has made values ahead of it. */
    abstract SundaOutput outputOfLeaves(SundaStages stages);

    abstract Object runStock(Spliterator<?> items);

    /** The last sink of a leaf's chain, in which no stage multiplies. */
    Sink<Object> sinkAtEndOf(Sink<Object> chain) {
        return Fields.has(chain.getClass(), "downstream") ? sinkAtEndOf(Fields.reference(chain, "downstream")) : chain;
    }

    boolean ranAllItems(Object stockResult) {
        return true;
    }

    final Object evaluate() {
        SundaStages stages = new SundaStages(last, spliterator, null);
        Pipeline pipeline = isAlone ? pipeline(stages, null).then(Thread.class) : pipeline(stages, null);
        try {
            return evaluate(stages, pipeline);
        } finally {
            Reference.reachabilityFence(pipeline);
        }
    }

    private Object evaluate(SundaStages stages, Pipeline pipeline) {
        if (!pipeline.isDefined() && !pipeline.isIgnored()) {
            define(pipeline);
        }
        if (pipeline.isIgnored()) {
            return runStock(spliterator);
        }
        SundaOutput output = isAlone && SundaOrigin.knows(stages.origin) ? outputOfLeaves(stages) : null;
        if (output != null) {
            return runStock(new SundaLeafByLeaf(this, pipeline, output, spliterator));
        }
        long size = spliterator.getExactSizeIfKnown();
        size = size < 0 && stages.haveKnownSource() ? spliterator.estimateSize() : size;
        Pipeline.Plan plan = pipeline.plan(size);
        if (plan == Pipeline.Plan.STOCK && !Pipeline.countsAll()) {
            return runStock(spliterator);
        }
        long started = plan == Pipeline.Plan.OFFLOAD ? System.nanoTime() : 0;
        SundaOrigin origin = plan == Pipeline.Plan.OFFLOAD && stages.haveKnownSource() ? SundaOrigin.of(spliterator) : null;
        if (origin == null) {
            return runStockAndCount(pipeline, size, plan == Pipeline.Plan.STOCK_TIMED);
        }
        SundaTerminal terminal = terminal(stages, origin);
        terminal.nanosToFetch = origin.isDrained() ? System.nanoTime() - started : 0;
        terminal.begin();
        try {
            Call.run(pipeline, terminal);
        } catch (Abandoned abandoned) {
            if (abandoned.isForGood) {
                pipeline.ignore();
            }
            return runStockAndCount(pipeline, size, true);
        }
        terminal.end();
        origin.checkUnmodified();
        return finish(terminal.result());
    }

    private Object runStockAndCount(Pipeline pipeline, long size, boolean isTimed) {
        long started = System.nanoTime();
        long nanos = -1;
        boolean ranAll = false;
        try {
            Object result = runStock(spliterator);
            nanos = isTimed ? System.nanoTime() - started : -1;
            ranAll = ranAllItems(result);
            return result;
        } finally {
            pipeline.ranOnJvm(size, ranAll, nanos);
        }
    }

    private void define(Pipeline pipeline) {
        List<Class<?>> functions = new ArrayList<>();
        SundaStages stages = new SundaStages(last, spliterator, functions);
        boolean stagesHaveFunction = !functions.isEmpty();
        pipeline(stages, functions);
        String refusal = refusal(stages, stagesHaveFunction);
        if (refusal == null && isAlone && outputOfLeaves(stages) == null) {
            refusal = "its pool has one thread, and " + operationName() + " has to take each value before the next is made";
        }
        // What follows a stateful stage is no site of its own unless a device could run a function of the program there.
        if (stages.followsBarrier && (refusal != null || functions.isEmpty())) {
            pipeline.ignore();
        } else {
            pipeline.define(functions, operationName(), refusal);
        }
    }

    String refusal(SundaStages stages, boolean stagesHaveFunction) {
        if (!stages.haveKnownSource()) {
            return "the source, a " + stages.origin.getClass().getName() + ", is not a range, an array or a collection of known size";
        } else if (isAlone && !SundaOrigin.knows(stages.origin)) {
            return "its pool has one thread, and the source has to give each element after the last item has run";
        } else if (!stagesHaveFunction && !endsOnDevice(stages)) {
            return operationName() + " runs on the JVM, and no function comes before it";
        }
        return null;
    }

    /** The method of the stream that the program has called. */
    String operationName() {
        String name = null;
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            if (!frame.getClassName().startsWith("java.util.stream.")) {
                break;
            }
            name = frame.getMethodName();
        }
        return name != null ? name : "stream";
    }

    /** Thrown by a terminal that is of use only if devices run all its items, and has had no effect. It never leaves the call. */
    @SuppressWarnings("serial")
    static final class Abandoned extends RuntimeException {
        /** Later calls would end likewise. */
        final boolean isForGood;

        Abandoned(boolean isForGood) {
            super(null, null, false, false);
            this.isForGood = isForGood;
        }
    }

    private static final class Operation extends SundaStreams {
        private final TerminalOp<Object, ?> op;
        private final SundaOps.Kind kind;

        Operation(TerminalOp<Object, ?> op, SundaOps.Kind kind, PipelineHelper<?> helper, Spliterator<?> source) {
            super(helper, source);
            this.op = op;
            this.kind = kind;
        }

        @Override
        Pipeline pipeline(SundaStages stages, List<Class<?>> functions) {
            Pipeline pipeline = stages.pipeline.thenFunctionsOf(op, functions);
            if (kind == SundaOps.Kind.FOR_EACH) {
                return SundaOps.isUnorderedForEach(op) ? pipeline : pipeline.then(ForEachOps.ForEachOrderedTask.class);
            }
            Object seed = kind == SundaOps.Kind.REDUCE_FROM_SEED ? Fields.reference(op, "val$seed") : null;
            return seed instanceof Number ? pipeline.then(seed.getClass()) : pipeline;
        }

        @Override
        boolean endsOnDevice(SundaStages stages) {
            return SundaOps.endsOnDevice(op, stages);
        }

        @Override
        SundaTerminal terminal(SundaStages stages, SundaOrigin origin) {
            return SundaOps.terminal(op, last, stages, origin);
        }

        @Override
        SundaOutput outputOfLeaves(SundaStages stages) {
            return SundaOps.outputOfLeaves(op, stages);
        }

        @Override
        Object runStock(Spliterator<?> items) {
            return op.evaluateParallel(last, items);
        }

        @Override
        @SuppressWarnings("unchecked")
        Sink<Object> sinkAtEndOf(Sink<Object> chain) {
            return kind == SundaOps.Kind.FOR_EACH ? (Sink<Object>) op : super.sinkAtEndOf(chain);
        }

        @Override
        boolean ranAllItems(Object stockResult) {
            return SundaOps.ranAllItems(op, stockResult);
        }
    }

    private static final class ToNode extends SundaStreams {
        private final boolean flatten;
        private final boolean isSized;
        private final IntFunction<Object[]> generator;

        @SuppressWarnings("unchecked")
        ToNode(PipelineHelper<?> helper, Spliterator<?> source, boolean flatten, IntFunction<?> generator) {
            super(helper, source);
            this.flatten = flatten;
            isSized = StreamOpFlag.SIZED.isKnown(last.getStreamAndOpFlags()) && source.hasCharacteristics(Spliterator.SUBSIZED);
            this.generator = (IntFunction<Object[]>) generator;
        }

        @Override
        Pipeline pipeline(SundaStages stages, List<Class<?>> functions) {
            return stages.pipeline.then(ToNode.class);
        }

        @Override
        boolean endsOnDevice(SundaStages stages) {
            return last.getOutputShape() != StreamShape.REFERENCE;
        }

        @Override
        SundaTerminal terminal(SundaStages stages, SundaOrigin origin) {
            StreamShape shape = last.getOutputShape();
            long size = isSized ? origin.source.size : -1;
            if (size < 0) {
                return new SundaTerminals.ToTree(origin, last, SundaBuffer.of(shape, stages, null), generator);
            } else if (size >= Nodes.MAX_ARRAY_SIZE) {
                throw new IllegalArgumentException(Nodes.BAD_SIZE);
            }
            Object array = shape == StreamShape.REFERENCE ? generator.apply((int) size) : SundaStore.allocate(shape, (int) size);
            return new SundaTerminals.ToArray(origin, last, SundaStore.of(array));
        }

        @Override
        Object finish(Object values) {
            return flatten ? SundaReplay.flatten(last.getOutputShape(), (Node<?>) values, generator) : values;
        }

        @Override
        SundaOutput outputOfLeaves(SundaStages stages) {
            return stages.multiplies ? null : SundaBuffer.of(last.getOutputShape(), stages, null);
        }

        @Override
        Object runStock(Spliterator<?> items) {
            return last.evaluateToNode(last, items, flatten, generator);
        }
    }

    /** {@code skip} on the values that a device has made, or a stateful stage that keeps all on the JVM. */
    private static final class Cut extends SundaStreams {
        private final AbstractPipeline<?, Object, ?> stage;
        /** Null if a spliterator is wanted, not a node. */
        private final IntFunction<Object[]> generator;

        @SuppressWarnings("unchecked")
        Cut(AbstractPipeline<?, ?, ?> stage, PipelineHelper<?> helper, Spliterator<?> source, IntFunction<?> generator) {
            super(helper, source);
            this.stage = (AbstractPipeline<?, Object, ?>) stage;
            this.generator = (IntFunction<Object[]>) generator;
        }

        private boolean stopsEarly() {
            return (stage.sourceOrOpFlags & StreamOpFlag.IS_SHORT_CIRCUIT) != 0;
        }

        /** Otherwise the stock stage may take its values one by one, only for as long as a later stage asks. */
        private boolean takesAllAtOnce() {
            return !stopsEarly() && StreamOpFlag.ORDERED.isKnown(last.getStreamAndOpFlags()) && isSlice(stage);
        }

        @Override
        Pipeline pipeline(SundaStages stages, List<Class<?>> functions) {
            return stages.pipeline.then(stage.getClass())
                    .then(takesAllAtOnce() ? Cut.class : stopsEarly() ? AbstractShortCircuitTask.class : AbstractTask.class);
        }

        @Override
        String refusal(SundaStages stages, boolean stagesHaveFunction) {
            if (takesAllAtOnce() || !stages.haveKnownSource()) {
                return super.refusal(stages, stagesHaveFunction);
            }
            if (stopsEarly()) {
                return "takeWhile, and limit after a filter, may need only the first few items";
            }
            return stage.getClass().getNestHost() == WhileOps.class
                    ? "dropWhile must test each value before the next is made"
                    : "gather, and the stateful stages of an unordered stream, take their values only as they need them";
        }

        @Override
        boolean endsOnDevice(SundaStages stages) {
            return false;
        }

        @Override
        SundaTerminal terminal(SundaStages stages, SundaOrigin origin) {
            SundaBuffer buffer = SundaBuffer.of(last.getOutputShape(), stages, null);
            return new SundaTerminals.ToTree(origin, last, buffer, Nodes.castingArray());
        }

        @Override
        @SuppressWarnings("unchecked")
        Object finish(Object values) {
            return cut(SundaReplay.headLike(last), SundaReplay.of((Node<Object>) values));
        }

        @Override
        SundaOutput outputOfLeaves(SundaStages stages) {
            return null;
        }

        @Override
        Object runStock(Spliterator<?> items) {
            return cut(last, items);
        }

        @Override
        boolean ranAllItems(Object stockResult) {
            return !stopsEarly();
        }

        private Object cut(PipelineHelper<Object> helper, Spliterator<?> values) {
            return generator == null ? stage.opEvaluateParallelLazy(helper, values) : stage.opEvaluateParallel(helper, values, generator);
        }
    }
}
