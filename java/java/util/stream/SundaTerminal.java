package java.util.stream;

import sunda.runtime.Job;
import sunda.runtime.Leaf;
import sunda.runtime.Work;

/**
 * A terminal operation as the stock stream runs it: a sink for each leaf, whose results are combined in the leaves' tree. So a leaf can
 * get some values from a device and others from the JVM, and the result does not show which.
 */
abstract class SundaTerminal extends Job {
    final AbstractPipeline<?, Object, ?> stages;
    final SundaSource source;
    private final SundaOutput output;

    SundaTerminal(SundaOrigin origin, AbstractPipeline<?, Object, ?> stages, SundaOutput output) {
        this(origin, AbstractTask.suggestTargetSize(origin.source.size), stages, output);
    }

    SundaTerminal(SundaOrigin origin, long mostItemsOfLeaf, AbstractPipeline<?, Object, ?> stages, SundaOutput output) {
        super(origin.split(mostItemsOfLeaf));
        this.stages = stages;
        source = origin.source.asInputOf(stages);
        this.output = output;
    }

    /** Before any item runs. */
    final void begin() {
        output.begin(this);
        leaves.endEmpty(this);
    }

    /** After all items. */
    final void end() {
        output.finish();
    }

    /** A sink that has begun. */
    abstract Sink<Object> newSink(Leaf leaf);

    /** What the stock operation would return. */
    abstract Object result();

    @SuppressWarnings("unchecked")
    final Sink<Object> sinkOf(Leaf leaf) {
        if (leaf.sink == null) {
            leaf.sink = newSink(leaf);
        }
        return (Sink<Object>) leaf.sink;
    }

    @Override
    public void run(Leaf leaf, long from, long to) {
        source.part(from, to).spliterator().forEachRemaining(stages.wrapSink(sinkOf(leaf)));
    }

    /** Ends a leaf's sink, and lets go of it. */
    final Sink<Object> takeSink(Leaf leaf) {
        Sink<Object> sink = sinkOf(leaf);
        leaf.sink = null;
        sink.end();
        return sink;
    }

    @Override
    public final Work work(long from, long to) {
        return output.work(this, from, to);
    }

    @Override
    public final Work sample() {
        return output.sample(this);
    }

    @Override
    public final String describe(long item) {
        String value = source.describe(item);
        return value != null ? value : "at index " + item;
    }

    /** Its items are not the stock stream's, so it is abandoned as soon as the JVM is to run one. */
    abstract static class OnlyOnDevices extends SundaTerminal {
        OnlyOnDevices(SundaOrigin origin, long mostItemsOfLeaf, AbstractPipeline<?, Object, ?> stages, SundaOutput output) {
            super(origin, mostItemsOfLeaf, stages, output);
        }

        @Override
        final Sink<Object> newSink(Leaf leaf) {
            throw new UnsupportedOperationException("the JVM runs no item");
        }

        @Override
        public final void run(Leaf leaf, long from, long to) {
            throw new SundaStreams.Abandoned(false);
        }
    }
}
