package java.util.stream;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Spliterator;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import sunda.runtime.Fields;
import sunda.runtime.Item;
import sunda.runtime.Leaf;
import sunda.runtime.Pipeline;
import sunda.runtime.Pools;
import sunda.runtime.Work;

/**
 * {@code sorted} by keys. A device gives each element a rank, and the JVM {@link SundaRanks sorts those}. That calls the keys' functions
 * at other times than the stock sort, so it counts only if a device has finished every item, with no effect. Otherwise the stock sort runs.
 */
final class SundaSort extends SundaStreams {
    private final AbstractPipeline<?, ?, ?> stage;
    private final SundaOrder order;
    private final Object[] elements;

    private SundaSort(AbstractPipeline<?, ?, ?> stage, SundaOrder order, Object[] elements) {
        super(SundaReplay.head(StreamShape.REFERENCE, 0), Arrays.spliterator(elements));
        this.stage = stage;
        this.order = order;
        this.elements = elements;
    }

    /** What the stage gives. Null, with nothing done, unless it is such a sort. */
    @SuppressWarnings("unchecked")
    static <E> Node<E> evaluate(AbstractPipeline<?, E, ?> stage, PipelineHelper<E> helper, Spliterator<?> source,
            IntFunction<E[]> generator) {
        boolean ofNumbers = stage.getOutputShape() != StreamShape.REFERENCE;
        if (stage.getClass().getNestHost() != SortedOps.class || Pools.threads() == 1
                || StreamOpFlag.SORTED.isKnown(helper.getStreamAndOpFlags()) && (ofNumbers || Fields.booleanOf(stage, "isNaturalSort"))) {
            return null;
        }
        AbstractPipeline<?, E, ?> earlier = (AbstractPipeline<?, E, ?>) helper;
        if (ofNumbers) {
            return (Node<E>) SundaNumberSort.evaluate(earlier, source, generator);
        }
        SundaOrder order = SundaOrder.of(Fields.reference(stage, "comparator"));
        if (order == null) {
            return null;
        }
        E[] elements = valuesOf(earlier, source, generator).asArray(generator);
        SundaSort sort = new SundaSort(stage, order, elements);
        return Nodes.node((E[]) (elements.length > 1 && order.mayRank(elements[0]) ? sort.evaluate() : sort.runStock(null)));
    }

    /** What the stages before a sort give, in a new array. A device could not copy the source alone any quicker. */
    static <E> Node<E> valuesOf(AbstractPipeline<?, E, ?> earlier, Spliterator<?> source, IntFunction<E[]> generator) {
        return new SundaStages(earlier, source, null).haveFunction()
                ? earlier.evaluate(source, true, generator)
                : earlier.evaluateToNode(earlier, source, true, generator);
    }

    @Override
    Pipeline pipeline(SundaStages stages, List<Class<?>> functions) {
        return stages.pipeline.thenFunctionsOf(stage, functions);
    }

    @Override
    boolean endsOnDevice(SundaStages stages) {
        return true;
    }

    @Override
    SundaTerminal terminal(SundaStages stages, SundaOrigin origin) {
        return new Sorting(origin, new Ranking(order, elements.length));
    }

    @Override
    SundaOutput outputOfLeaves(SundaStages stages) {
        return null;
    }

    @Override
    Object runStock(Spliterator<?> items) {
        Arrays.parallelSort(elements, comparator());
        return elements;
    }

    private Comparator<Object> comparator() {
        return Fields.reference(stage, "comparator");
    }

    /** How many of the first elements a {@code limit} that follows at once will look at. */
    private int wanted() {
        Object next = Fields.reference(stage, "nextStage");
        if (next == null || next.getClass().getNestHost() != SliceOps.class || Fields.longOf(next, "val$limit") < 0) {
            return elements.length;
        }
        long skipped = Math.min(Fields.longOf(next, "val$skip"), elements.length);
        return (int) Math.min(skipped + Math.min(Fields.longOf(next, "val$limit"), elements.length), elements.length);
    }

    private static final class Ranking implements SundaOutput, Sink<Object> {
        private final SundaOrder order;
        private final long[] ranks;
        private final int[] types;

        Ranking(SundaOrder order, int size) {
            this.order = order;
            ranks = new long[size];
            types = new int[size];
        }

        @Override
        public Work work(SundaTerminal terminal, long from, long to) {
            return new SundaWork(Work.Output.SELECTION, terminal, 0, terminal.source.size, this);
        }

        @Override
        public void accept(Object element) {
            SundaOrder.Keys keys = new SundaOrder.Keys();
            order.addKeys(element, 0, keys);
            ranks[(int) Item.index()] = keys.rank;
            types[(int) Item.index()] = keys.types;
        }
    }

    /** The last leaf to end does the sorting, so that the policy compares all of it with the stock sort. */
    private final class Sorting extends SundaTerminal.OnlyOnDevices {
        private final Ranking ranking;
        private final AtomicInteger ended = new AtomicInteger();

        Sorting(SundaOrigin origin, Ranking ranking) {
            super(origin, AbstractTask.suggestTargetSize(elements.length), last, ranking);
            this.ranking = ranking;
        }

        @Override
        public Object end(Leaf leaf) {
            int types = ranking.types[0];
            for (int k = (int) leaf.start; k < leaf.end; k++) {
                if (ranking.types[k] != types || types == SundaOrder.Keys.UNORDERED) {
                    throw new Abandoned(types == SundaOrder.Keys.UNORDERED && elements[0] != null);
                }
            }
            if (ended.incrementAndGet() == leaves.count()) {
                SundaRanks.sort(elements, ranking.ranks, SundaOrder.Keys.isWhole(types), comparator(), wanted());
            }
            return null;
        }

        @Override
        Object result() {
            return elements;
        }
    }
}
