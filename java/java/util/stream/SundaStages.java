package java.util.stream;

import java.util.ArrayList;
import java.util.List;
import java.util.Spliterator;
import jdk.internal.misc.Unsafe;
import sunda.runtime.Fields;
import sunda.runtime.Pipeline;

/** A look at the stages between a spliterator and the operation that consumes them. It changes nothing. */
final class SundaStages {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long PREVIOUS_STAGE = UNSAFE.objectFieldOffset(AbstractPipeline.class, "previousStage");
    private static final long DEPTH = UNSAFE.objectFieldOffset(AbstractPipeline.class, "depth");

    final AbstractPipeline<?, ?, ?> last;
    Pipeline pipeline = Pipeline.EMPTY;
    /** The innermost spliterator. */
    Spliterator<?> origin;
    /** Some stage may pass on no value for an item. */
    boolean filters;
    /** Some stage may pass on another value than it was given. */
    boolean maps;
    /** Some stage is a {@code peek}. */
    boolean peeks;
    /** Some stage may pass on several values for an item. */
    boolean multiplies;
    /** The first such stage, or null. */
    AbstractPipeline<?, ?, ?> firstMultiplier;
    /** The elements come from a stateful stage, not from the stream's source. */
    boolean followsBarrier;

    private final Spliterator<?> source;
    private final List<Class<?>> functions;

    /** {@code functions}, unless null, receives the program's functions as {@link Pipeline#thenFunctionsOf} lists them. */
    SundaStages(AbstractPipeline<?, ?, ?> last, Spliterator<?> source, List<Class<?>> functions) {
        this.last = last;
        this.source = source;
        this.functions = functions;
        visit(last, source);
        if (followsBarrier) {
            pipeline = pipeline.then(Node.class);
        }
    }

    /** Whether any stage has a function of the program. */
    boolean haveFunction() {
        List<Class<?>> found = new ArrayList<>();
        new SundaStages(last, source, found);
        return !found.isEmpty();
    }

    /** Whether the source has positions, or can be {@link SundaDrain drained}. */
    boolean haveKnownSource() {
        return SundaOrigin.knows(origin) || origin == source && SundaDrain.knows(origin);
    }

    private void visit(AbstractPipeline<?, ?, ?> stage, Spliterator<?> source) {
        AbstractPipeline<?, ?, ?> previous = previousOf(stage);
        if (UNSAFE.getInt(stage, DEPTH) == 0) {
            followsBarrier |= previous != null && (SundaOrigin.slicedBy(source) == null || hasBarrier(stage));
            visit(source);
            return;
        }
        visit(previous, source);
        // A filter loses the size, a map loses distinctness, flatMap and mapMulti lose both, and peek changes nothing.
        boolean losesSize = (stage.sourceOrOpFlags & StreamOpFlag.NOT_SIZED) != 0;
        boolean losesDistinct = (stage.sourceOrOpFlags & StreamOpFlag.NOT_DISTINCT) != 0;
        filters |= losesSize;
        maps |= losesDistinct;
        peeks |= stage.sourceOrOpFlags == 0 && Fields.has(stage.getClass(), "val$action");
        if (losesSize && losesDistinct && !multiplies) {
            multiplies = true;
            firstMultiplier = stage;
        }
        pipeline = pipeline.thenFunctionsOf(stage, functions);
    }

    static AbstractPipeline<?, ?, ?> previousOf(AbstractPipeline<?, ?, ?> stage) {
        return (AbstractPipeline<?, ?, ?>) UNSAFE.getReference(stage, PREVIOUS_STAGE);
    }

    /** Whether this or an earlier stage is stateful, other than a skip or limit that passes on the source's own items. */
    private static boolean hasBarrier(AbstractPipeline<?, ?, ?> stage) {
        AbstractPipeline<?, ?, ?> previous = previousOf(stage);
        if (previous == null) {
            return false;
        }
        boolean slicesSource = (stage.sourceOrOpFlags & StreamOpFlag.IS_SIZE_ADJUSTING) != 0
                && StreamOpFlag.SIZED.isKnown(previous.getStreamAndOpFlags());
        return stage.opIsStateful() && !slicesSource || hasBarrier(previous);
    }

    private void visit(Spliterator<?> source) {
        pipeline = pipeline.then(source.getClass());
        Spliterator<?> sliced = SundaOrigin.slicedBy(source);
        if (sliced == null) {
            origin = source;
            pipeline = source.getClass() == SundaDrain.OF_ITERATOR && SundaDrain.knows(source) ? pipeline.then(SundaDrain.class) : pipeline;
            return;
        }
        AbstractPipeline<?, ?, ?> earlier = SundaOrigin.stagesOf(sliced);
        if (earlier == null) {
            visit(sliced);
        } else {
            visit(earlier, SundaOrigin.wrappedBy(sliced));
        }
    }
}
