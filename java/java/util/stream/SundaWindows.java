package java.util.stream;

import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Optional;
import java.util.Spliterator;
import java.util.concurrent.ForkJoinTask;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import jdk.internal.misc.Unsafe;
import sunda.runtime.Call;
import sunda.runtime.Work;

/**
 * Terminal operations that a device cannot do itself. It runs the stages into a buffer, and the JVM takes the values from
 * there. That happens in windows, because the stock stream would not hold all values at once either.
 */
abstract class SundaWindows implements SundaTerminal {
    private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();
    private static final long MOST_PRIMITIVES = Math.max(1 << 12, Math.min(HEAP_BYTES >> 9, 1 << 24));
    /** Nothing says how large these will be. */
    private static final long MOST_OBJECTS = Math.max(1 << 10, Math.min(HEAP_BYTES >> 15, 1 << 20));

    final AbstractPipeline<?, Object, ?> last;
    final boolean filters;

    SundaWindows(AbstractPipeline<?, Object, ?> last, boolean filters) {
        this.last = last;
        this.filters = filters;
    }

    /** Gives the stock operation a stretch of the stream. False if it needs no more. */
    abstract boolean take(PipelineHelper<Object> stages, Spliterator<?> items);

    abstract Object result();

    /** Takes the values of one window, which are at least one. */
    boolean take(Node<Object> values) {
        return take(headLike(last), values.spliterator());
    }

    long firstWindow() {
        return Long.MAX_VALUE;
    }

    /** Items that the policy leaves to the JVM need no buffer. Their stretches grow, so that there are few to combine. */
    @Override
    public Object run(Call call, PipelineHelper<Object> stages, SundaSource source) {
        StreamShape shape = last.getOutputShape();
        long most = shape == StreamShape.REFERENCE ? MOST_OBJECTS : MOST_PRIMITIVES;
        long window = Math.min(firstWindow(), most);
        long stretch = Math.max(source.size >> 8, 16L * AbstractTask.getLeafTarget());
        Work sample = SundaBuffer.sample(last, source, filters);
        boolean needsMore = true;
        for (long from = 0, items; needsMore && from < source.size; from += items) {
            items = call.leavesToJvm(sample, Math.min(stretch, source.size - from), source.size - from);
            if (items > 0) {
                long started = System.nanoTime();
                needsMore = take(last, source.part(from, from + items).spliterator());
                call.ranOnJvm(needsMore ? items : 0, System.nanoTime() - started);
                stretch += Math.min(stretch / 2, Long.MAX_VALUE - stretch);
            } else {
                items = Math.min(window, source.size - from);
                Object array = SundaBuffer.allocate(shape, (int) items);
                Node<Object> values = SundaBuffer.fill(call, last, source, from, from + items, array, filters);
                needsMore = values.count() == 0 || take(values);
                window = Math.min(8 * window, most);
            }
        }
        return result();
    }

    /** A pipeline without stages, for values of {@code last}'s shape and order. */
    static PipelineHelper<Object> headLike(AbstractPipeline<?, Object, ?> last) {
        int flags = StreamOpFlag.IS_SIZED | last.getStreamFlags() & StreamOpFlag.IS_ORDERED;
        Spliterator<Object> unused = null;
        PipelineHelper<?> head = switch (last.getOutputShape()) {
            case INT_VALUE -> new IntPipeline.Head<>((Spliterator<Integer>) null, flags, true);
            case LONG_VALUE -> new LongPipeline.Head<>((Spliterator<Long>) null, flags, true);
            case DOUBLE_VALUE -> new DoublePipeline.Head<>((Spliterator<Double>) null, flags, true);
            case REFERENCE -> new ReferencePipeline.Head<>(unused, flags, true);
        };
        @SuppressWarnings("unchecked")
        PipelineHelper<Object> untyped = (PipelineHelper<Object>) head;
        return untyped;
    }

    /** All values in one array, which for objects is the generator's. */
    static final class ToNode extends SundaWindows {
        private final IntFunction<Object[]> generator;
        private Node<Object> all;

        ToNode(AbstractPipeline<?, Object, ?> last, boolean filters, IntFunction<Object[]> generator) {
            super(last, filters);
            this.generator = generator;
        }

        @Override
        public Object run(Call call, PipelineHelper<Object> stages, SundaSource source) {
            if (filters) {
                return super.run(call, stages, source);
            }
            if (source.size >= Nodes.MAX_ARRAY_SIZE) {
                throw new IllegalArgumentException(Nodes.BAD_SIZE);
            }
            StreamShape shape = last.getOutputShape();
            int size = (int) source.size;
            Object array = shape == StreamShape.REFERENCE ? generator.apply(size) : SundaBuffer.allocate(shape, size);
            return SundaBuffer.fill(call, last, source, 0, source.size, array, false);
        }

        @Override
        boolean take(PipelineHelper<Object> stages, Spliterator<?> items) {
            Node<Object> values = last.evaluateToNode(stages, items, false, Nodes.castingArray());
            return values.count() == 0 || take(values);
        }

        @Override
        boolean take(Node<Object> values) {
            all = all == null ? values : Nodes.conc(last.getOutputShape(), all, values);
            return true;
        }

        @Override
        Object result() {
            StreamShape shape = last.getOutputShape();
            Node<?> values = all != null ? all : Nodes.emptyNode(shape);
            return switch (shape) {
                case INT_VALUE -> Nodes.flattenInt((Node.OfInt) values);
                case LONG_VALUE -> Nodes.flattenLong((Node.OfLong) values);
                case DOUBLE_VALUE -> Nodes.flattenDouble((Node.OfDouble) values);
                // Only a node with children is copied into the generator's array.
                case REFERENCE -> all == null ? values : Nodes.flatten(Nodes.conc(shape, all, Nodes.emptyNode(shape)), generator);
            };
        }
    }

    static final class ForEachOrdered extends SundaWindows {
        private final TerminalOp<Object, ?> op;

        ForEachOrdered(AbstractPipeline<?, Object, ?> last, boolean filters, TerminalOp<Object, ?> op) {
            super(last, filters);
            this.op = op;
        }

        @Override
        boolean take(PipelineHelper<Object> stages, Spliterator<?> items) {
            op.evaluateParallel(stages, items);
            return true;
        }

        @Override
        boolean take(Node<Object> values) {
            op.evaluateSequential(headLike(last), values.spliterator());
            return true;
        }

        @Override
        Object result() {
            return null;
        }
    }

    /** {@code findFirst} and {@code findAny} of objects. */
    static final class Find extends SundaWindows {
        private final TerminalOp<Object, ?> op;
        private Optional<?> found = Optional.empty();

        Find(AbstractPipeline<?, Object, ?> last, boolean filters, TerminalOp<Object, ?> op) {
            super(last, filters);
            this.op = op;
        }

        @Override
        long firstWindow() {
            return filters ? 1 << 10 : 1;
        }

        @Override
        boolean take(PipelineHelper<Object> stages, Spliterator<?> items) {
            found = (Optional<?>) (stages == last ? op.evaluateParallel(stages, items) : op.evaluateSequential(stages, items));
            return found.isEmpty();
        }

        @Override
        Object result() {
            return found;
        }
    }

    /** Any reduction or collector: the stock task runs on each window, and its sinks are combined as its subtasks' are. */
    static final class Reduce extends SundaWindows {
        private static final Constructor<?> NEW_TASK;
        private static final Method COMBINE;

        static {
            try {
                Class<?> sink = Class.forName("java.util.stream.ReduceOps$AccumulatingSink");
                COMBINE = sink.getDeclaredMethod("combine", sink);
                NEW_TASK = Class.forName("java.util.stream.ReduceOps$ReduceTask").getDeclaredConstructor(
                        Class.forName("java.util.stream.ReduceOps$ReduceOp"), PipelineHelper.class, Spliterator.class);
            } catch (ReflectiveOperationException e) {
                throw new InternalError("Sunda does not know this JDK's ReduceOps", e);
            }
        }

        private final TerminalOp<Object, ?> op;
        private Supplier<?> total;

        Reduce(AbstractPipeline<?, Object, ?> last, boolean filters, TerminalOp<Object, ?> op) {
            super(last, filters);
            this.op = op;
        }

        @Override
        boolean take(PipelineHelper<Object> stages, Spliterator<?> items) {
            try {
                Object sink = ((ForkJoinTask<?>) NEW_TASK.newInstance(op, stages, items)).invoke();
                if (total == null) {
                    total = (Supplier<?>) sink;
                } else {
                    COMBINE.invoke(total, sink);
                }
            } catch (InvocationTargetException e) {
                Unsafe.getUnsafe().throwException(e.getCause());
            } catch (InstantiationException | IllegalAccessException e) {
                throw new InternalError(e);
            }
            return true;
        }

        @Override
        Object result() {
            Spliterator<?> none = Nodes.emptyNode(last.getOutputShape()).spliterator();
            return total != null ? total.get() : op.evaluateSequential(headLike(last), none);
        }
    }
}
