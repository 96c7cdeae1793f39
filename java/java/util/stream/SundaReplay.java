package java.util.stream;

import java.util.Spliterator;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/** The values of a {@link SundaTerminals.ToTree}, for a stock task that is to split them just where it would have split their source. */
final class SundaReplay implements Spliterator<Object> {
    private Node<Object> node;

    private SundaReplay(Node<Object> node) {
        this.node = node;
    }

    static Spliterator<?> of(Node<Object> tree) {
        return tree.getChildCount() == 0 ? tree.spliterator() : new SundaReplay(tree);
    }

    /** A pipeline without stages, for values of {@code last}'s shape and order. */
    static PipelineHelper<Object> headLike(AbstractPipeline<?, Object, ?> last) {
        return head(last.getOutputShape(), last.getStreamFlags() & StreamOpFlag.IS_ORDERED);
    }

    @SuppressWarnings("unchecked")
    static AbstractPipeline<?, Object, ?> head(StreamShape shape, int flags) {
        AbstractPipeline<?, ?, ?> head = switch (shape) {
            case INT_VALUE -> new IntPipeline.Head<>((Spliterator<Integer>) null, flags, true);
            case LONG_VALUE -> new LongPipeline.Head<>((Spliterator<Long>) null, flags, true);
            case DOUBLE_VALUE -> new DoublePipeline.Head<>((Spliterator<Double>) null, flags, true);
            case REFERENCE -> new ReferencePipeline.Head<>((Spliterator<Object>) null, flags, true);
        };
        return (AbstractPipeline<?, Object, ?>) head;
    }

    @SuppressWarnings("unchecked")
    static Node<Object> flatten(StreamShape shape, Node<?> tree, IntFunction<Object[]> generator) {
        Node<?> flat = switch (shape) {
            case INT_VALUE -> Nodes.flattenInt((Node.OfInt) tree);
            case LONG_VALUE -> Nodes.flattenLong((Node.OfLong) tree);
            case DOUBLE_VALUE -> Nodes.flattenDouble((Node.OfDouble) tree);
            case REFERENCE -> Nodes.flatten((Node<Object>) tree, generator);
        };
        return (Node<Object>) flat;
    }

    @Override
    public Spliterator<Object> trySplit() {
        if (node.getChildCount() == 0) {
            return null;
        }
        SundaReplay left = new SundaReplay(node.getChild(0));
        node = node.getChild(1);
        return left;
    }

    /** Unknown, so that a task splits for as long as it can. */
    @Override
    public long estimateSize() {
        return Long.MAX_VALUE;
    }

    @Override
    public int characteristics() {
        return ORDERED;
    }

    @Override
    public void forEachRemaining(Consumer<? super Object> action) {
        node.forEach(action);
    }

    @Override
    public boolean tryAdvance(Consumer<? super Object> action) {
        throw new UnsupportedOperationException("skip takes all values at once");
    }
}
