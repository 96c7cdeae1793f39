package java.util.stream;

import java.util.function.DoubleConsumer;
import java.util.function.IntConsumer;
import java.util.function.LongConsumer;
import sunda.runtime.Fields;

/**
 * Stands in an item's chain for the first {@code flatMap} or {@code mapMulti} and all that follows. Each item makes those sinks anew,
 * ahead of one of its own that gathers its values. On a device they all stay in registers.
 */
abstract class SundaExpansion implements Sink<Object> {
    /** The stages whose values this takes. */
    final AbstractPipeline<?, Object, ?> earlier;
    private final boolean mayStopEarly;
    private final Link links;

    @SuppressWarnings("unchecked")
    SundaExpansion(SundaStages stages, boolean mayStopEarly) {
        this.mayStopEarly = mayStopEarly;
        earlier = (AbstractPipeline<?, Object, ?>) SundaStages.previousOf(stages.firstMultiplier);
        links = linksUpTo(stages.last);
    }

    /** The sink for one item's values. */
    abstract Sink<Object> open();

    /** @param hasEnded false if a stage has thrown */
    abstract void close(Sink<Object> own, boolean hasEnded);

    /** Called on an item's chain before its value. */
    void prepare(Sink<Object> chain) {
    }

    @SuppressWarnings("unchecked")
    private Link linksUpTo(AbstractPipeline<?, ?, ?> stage) {
        AbstractPipeline<?, ?, ?> previous = SundaStages.previousOf(stage);
        Object linked = mayStopEarly ? stage : alone(stage);
        return new Link((AbstractPipeline<Object, Object, ?>) linked, previous == earlier ? null : linksUpTo(previous));
    }

    /** JDK 25's flatMap looks through all stages for a short circuit. If it finds none, a kernel needs only one of its two loops. */
    private static Object alone(AbstractPipeline<?, ?, ?> stage) {
        Object copy = Fields.copyOf(stage);
        Fields.setReference(copy, "sourceStage", SundaReplay.head(StreamShape.REFERENCE, 0));
        return copy;
    }

    @Override
    public final void accept(Object element) {
        expand('L', element, 0, 0);
    }

    @Override
    public final void accept(int value) {
        expand('I', null, value, 0);
    }

    @Override
    public final void accept(long value) {
        expand('J', null, value, 0);
    }

    @Override
    public final void accept(double value) {
        expand('D', null, 0, value);
    }

    /** The type is a descriptor, which unlike an enum is a constant to the compiler. */
    private void expand(char type, Object element, long integer, double real) {
        Sink<Object> own = open();
        Sink<Object> chain = links.before(own);
        prepare(chain);
        boolean hasEnded = false;
        try {
            if (type == 'L') {
                chain.accept(element);
            } else if (type == 'I') {
                chain.accept((int) integer);
            } else if (type == 'J') {
                chain.accept(integer);
            } else {
                chain.accept(real);
            }
            hasEnded = true;
        } finally {
            close(own, hasEnded);
        }
    }

    /** {@code mapMulti} casts its sink to the consumer of its shape. */
    interface OfAnyShape extends Sink<Object>, IntConsumer, LongConsumer, DoubleConsumer {
        @Override
        void accept(int value);

        @Override
        void accept(long value);

        @Override
        void accept(double value);
    }

    /** The JDK's loop over the stages ends at a number, which a kernel gets at run time. The compiler can see where this list ends. */
    private static final class Link {
        private final AbstractPipeline<Object, Object, ?> stage;
        private final int flags;
        private final Link previous;

        Link(AbstractPipeline<Object, Object, ?> stage, Link previous) {
            this.stage = stage;
            flags = SundaStages.previousOf(stage).getStreamAndOpFlags();
            this.previous = previous;
        }

        Sink<Object> before(Sink<Object> sink) {
            Sink<Object> chain = stage.opWrapSink(flags, sink);
            return previous == null ? chain : previous.before(chain);
        }
    }
}
