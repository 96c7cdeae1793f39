package java.util.stream;

import java.util.Arrays;
import java.util.List;
import java.util.Spliterator;
import java.util.function.IntFunction;
import sunda.runtime.Pipeline;
import sunda.runtime.Work;

/**
 * {@code sorted} of primitives. Its items only copy the numbers into a new array, and a mirrored device sorts those of each slice before
 * they come back. So a device is of use only if it takes the whole call. If the JVM is to take any part, the stock sort runs.
 */
final class SundaNumberSort extends SundaStreams {
    /** The JDK sorts fewer on one thread, in less time than a device's passes take. */
    private static final int FEWEST_NUMBERS = 4096;

    /** An array with the numbers that the stock sort may reorder, or null. */
    private final Object own;
    /** Set once the spliterator has been used up. */
    private SundaSource source;

    private SundaNumberSort(PipelineHelper<?> head, Spliterator<?> numbers, Object own) {
        super(head, numbers);
        this.own = own;
    }

    /** What a sort after these stages gives. Null, with nothing done, if no device could sort. */
    static <E> Node<?> evaluate(AbstractPipeline<?, E, ?> earlier, Spliterator<?> source, IntFunction<E[]> generator) {
        if (!Pipeline.expectsMirror()) {
            return null;
        }
        if (SundaStages.previousOf(earlier) == null && SundaOrigin.knows(source) && source.estimateSize() >= FEWEST_NUMBERS) {
            return (Node<?>) new SundaNumberSort(earlier, source, null).evaluate();
        }
        return sorted(arrayOf(SundaSort.valuesOf(earlier, source, generator)));
    }

    /** The array is not needed afterwards. */
    static Node<?> sorted(Object array) {
        Node<?> numbers = SundaStore.of(array).node();
        if (numbers.count() < FEWEST_NUMBERS || !Pipeline.expectsMirror() || !hasRoomBeside(numbers)) {
            return sortedByJvm(array);
        }
        return (Node<?>) new SundaNumberSort(SundaReplay.head(numbers.getShape(), 0), numbers.spliterator(), array).evaluate();
    }

    /** The stock sort may need no second array. A third is for joining sorted parts. */
    private static boolean hasRoomBeside(Node<?> numbers) {
        Runtime runtime = Runtime.getRuntime();
        long bytes = numbers.count() * (numbers.getShape() == StreamShape.INT_VALUE ? Integer.BYTES : Long.BYTES);
        return 2 * bytes < runtime.maxMemory() - runtime.totalMemory() + runtime.freeMemory();
    }

    static Object arrayOf(Node<?> numbers) {
        return ((Node.OfPrimitive<?, ?, ?, ?, ?>) numbers).asPrimitiveArray();
    }

    private static Node<?> sortedByJvm(Object array) {
        if (array instanceof int[] ints) {
            Arrays.parallelSort(ints);
        } else if (array instanceof long[] longs) {
            Arrays.parallelSort(longs);
        } else {
            Arrays.parallelSort((double[]) array);
        }
        return SundaStore.of(array).node();
    }

    @Override
    Pipeline pipeline(SundaStages stages, List<Class<?>> functions) {
        return stages.pipeline.then(SundaNumberSort.class).then(own == null ? Spliterator.class : Node.class);
    }

    @Override
    String operationName() {
        return "sorted";
    }

    @Override
    boolean endsOnDevice(SundaStages stages) {
        return true;
    }

    @Override
    SundaTerminal terminal(SundaStages stages, SundaOrigin origin) {
        source = origin.source;
        return new Sorting(origin, new Copies());
    }

    @Override
    SundaOutput outputOfLeaves(SundaStages stages) {
        return null;
    }

    @Override
    Object runStock(Spliterator<?> items) {
        if (own != null) {
            return sortedByJvm(own);
        }
        Spliterator<?> numbers = source == null ? items : source.spliterator();
        return sortedByJvm(arrayOf(last.evaluateToNode(last, numbers, true, Nodes.castingArray())));
    }

    private static final class SortingWork extends SundaWork {
        /** For the compiler. */
        final boolean sortsResult = true;

        SortingWork(SundaTerminal terminal, SundaStore store) {
            super(Output.DIRECT, terminal, 0, store.node().count(), store);
        }
    }

    /** The new array is made only once a device is to have items, and each slice has a {@link Work} of its own. */
    private final class Copies implements SundaOutput {
        private SundaStore store;
        private int slices;

        @Override
        public Work work(SundaTerminal terminal, long from, long to) {
            try {
                store = slices++ > 0 ? store : SundaStore.of(SundaStore.allocate(last.getOutputShape(), (int) terminal.source.size));
            } catch (OutOfMemoryError noRoom) {
                throw new Abandoned(false);
            }
            return new SortingWork(terminal, store);
        }

        @Override
        public Work sample(SundaTerminal terminal) {
            return new SortingWork(terminal, SundaStore.of(SundaStore.allocate(last.getOutputShape(), 1)));
        }
    }

    private final class Sorting extends SundaTerminal.OnlyOnDevices {
        private final Copies copies;

        Sorting(SundaOrigin origin, Copies copies) {
            super(origin, origin.source.size, last, copies);
            this.copies = copies;
        }

        @Override
        Object result() {
            return copies.slices == 1 ? copies.store.node() : sortedByJvm(copies.store.array());
        }
    }
}
