package java.util.stream;

import java.util.Spliterator;
import java.util.function.Consumer;
import sunda.runtime.Call;
import sunda.runtime.Pipeline;

/**
 * A source for the stock tasks in a pool of one thread. A program can see in which order that thread takes the leaves and combines
 * them, and which it still runs after an exception. So the stock tasks do all that, and each leaf is a call of its own.
 */
final class SundaLeafByLeaf implements Spliterator<Object> {
    private final SundaStreams evaluation;
    private final Pipeline pipeline;
    private final SundaOutput output;
    private final Spliterator<Object> items;

    @SuppressWarnings("unchecked")
    SundaLeafByLeaf(SundaStreams evaluation, Pipeline pipeline, SundaOutput output, Spliterator<?> items) {
        this.evaluation = evaluation;
        this.pipeline = pipeline;
        this.output = output;
        this.items = (Spliterator<Object>) items;
    }

    @Override
    @SuppressWarnings("unchecked")
    public void forEachRemaining(Consumer<? super Object> chain) {
        long size = items.getExactSizeIfKnown();
        Pipeline.Plan plan = pipeline.plan(size);
        SundaOrigin origin = plan == Pipeline.Plan.OFFLOAD ? SundaOrigin.of(items) : null;
        if (origin != null) {
            SundaTerminal leaf = new SundaTerminals.OneLeaf(origin, evaluation.last, output, evaluation.sinkAtEndOf((Sink<Object>) chain));
            leaf.begin();
            Call.run(pipeline, leaf);
            origin.checkUnmodified();
            return;
        }
        long started = System.nanoTime();
        items.forEachRemaining(chain);
        if (plan != Pipeline.Plan.STOCK || Pipeline.countsAll()) {
            pipeline.ranOnJvm(size, true, plan == Pipeline.Plan.STOCK_TIMED ? System.nanoTime() - started : -1);
        }
    }

    @Override
    public boolean tryAdvance(Consumer<? super Object> chain) {
        return items.tryAdvance(chain);
    }

    @Override
    public Spliterator<Object> trySplit() {
        Spliterator<?> left = items.trySplit();
        return left == null ? null : new SundaLeafByLeaf(evaluation, pipeline, output, left);
    }

    @Override
    public long estimateSize() {
        return items.estimateSize();
    }

    @Override
    public int characteristics() {
        return items.characteristics();
    }
}
