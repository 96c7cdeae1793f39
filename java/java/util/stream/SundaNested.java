package java.util.stream;

import java.util.Spliterator;

/**
 * A parallel reduction inside an item, for kernels to inline: one thread goes through the stock stream's leaves from left to right, and
 * combines them in the stock tree. It needs no recursion and no second spliterator, so all but the leaves' sinks stay in registers.
 */
final class SundaNested {
    /** Larger ranges are not split in halves. */
    private static final long MOST_ITEMS = 1 << 24;
    private static final int DEEPEST = 24;

    private SundaNested() {
    }

    @SuppressWarnings("unchecked")
    static <E, R> R evaluate(TerminalOp<E, R> op, PipelineHelper<E> stages, Spliterator<?> source) {
        if (!(op instanceof ReduceOps.ReduceOp) || !isSplitInHalves(source) || source.estimateSize() >= MOST_ITEMS) {
            return SundaStreams.evaluate(op, stages, source);
        }
        return (R) reduce((ReduceOps.ReduceOp<Object, Object, ?>) op, (PipelineHelper<Object>) stages, (Spliterator<Object>) source);
    }

    /** The compiler takes this to be true of the spliterators of ranges, arrays and random-access lists. */
    private static boolean isSplitInHalves(Spliterator<?> source) {
        return false;
    }

    @SuppressWarnings("unchecked")
    private static <S extends ReduceOps.AccumulatingSink<Object, Object, S>> Object reduce(ReduceOps.ReduceOp<Object, Object, S> op,
            PipelineHelper<Object> stages, Spliterator<Object> source) {
        int size = (int) source.estimateSize();
        int mostItems = Math.max(1, size / AbstractTask.getLeafTarget());
        // For each node above the present leaf: the items of its right child, and the result of its left one if that has ended.
        int[] rightSizes = new int[DEEPEST];
        Object[] lefts = new Object[DEEPEST];
        int depth = 0;
        while (true) {
            for (; size > mostItems; size /= 2) {
                rightSizes[depth] = size - size / 2;
                lefts[depth++] = null;
            }
            S sink = op.makeSink();
            Sink<Object> chain = stages.wrapSink(sink);
            chain.begin(size);
            for (int item = 0; item < size; item++) {
                source.tryAdvance(chain);
            }
            chain.end();
            for (; depth > 0 && lefts[depth - 1] != null; depth--) {
                S left = (S) lefts[depth - 1];
                left.combine(sink);
                sink = left;
            }
            if (depth == 0) {
                return sink.get();
            }
            lefts[depth - 1] = sink;
            size = rightSizes[depth - 1];
        }
    }
}
