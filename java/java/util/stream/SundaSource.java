package java.util.stream;

import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Consumer;

/** Elements that can be fetched by position. Kernels inline {@link #push}. */
abstract class SundaSource {
    final StreamShape shape;
    final long size;

    SundaSource(StreamShape shape, long size) {
        this.shape = shape;
        this.size = size;
    }

    /** Gives one element to a sink that has been through {@link #wrap}. */
    abstract void push(long index, Sink<Object> sink);

    /** The elements [from, to), which are at least one, as a source of their own. */
    abstract SundaSource part(long from, long to);

    /** A stock spliterator of all the elements. */
    @SuppressWarnings("unchecked")
    final Spliterator<Object> spliterator() {
        return (Spliterator<Object>) typedSpliterator();
    }

    abstract Spliterator<?> typedSpliterator();

    /** A stream of objects may have a primitive spliterator, which then boxes its elements. */
    final SundaSource asInputOf(PipelineHelper<?> stages) {
        return stages.getSourceShape() == shape ? this : new Boxed(this);
    }

    Sink<Object> wrap(Sink<Object> sink) {
        return sink;
    }

    /** The element's value, where that says more than its position and no code of the program is needed. */
    String describe(long index) {
        return null;
    }

    /** A range is closed only where the program's was, or the stock code would be compiled for a path that the stock stream never takes. */
    static final class IntRange extends SundaSource {
        private final int first;
        private final boolean isClosed;

        IntRange(int first, long size, boolean isClosed) {
            super(StreamShape.INT_VALUE, size);
            this.first = first;
            this.isClosed = isClosed;
        }

        @Override
        void push(long index, Sink<Object> sink) {
            sink.accept(first + (int) index);
        }

        @Override
        SundaSource part(long from, long to) {
            return new IntRange(first + (int) from, to - from, isClosed && to == size && from < to);
        }

        @Override
        Spliterator<?> typedSpliterator() {
            return new Streams.RangeIntSpliterator(first, first + (int) size - (isClosed ? 1 : 0), isClosed);
        }

        @Override
        String describe(long index) {
            return Integer.toString(first + (int) index);
        }
    }

    static final class LongRange extends SundaSource {
        private final long first;
        private final boolean isClosed;

        LongRange(long first, long size, boolean isClosed) {
            super(StreamShape.LONG_VALUE, size);
            this.first = first;
            this.isClosed = isClosed;
        }

        @Override
        void push(long index, Sink<Object> sink) {
            sink.accept(first + index);
        }

        @Override
        SundaSource part(long from, long to) {
            return new LongRange(first + from, to - from, isClosed && to == size && from < to);
        }

        @Override
        Spliterator<?> typedSpliterator() {
            return new Streams.RangeLongSpliterator(first, first + size - (isClosed ? 1 : 0), isClosed);
        }

        @Override
        String describe(long index) {
            return Long.toString(first + index);
        }
    }

    static final class IntArray extends SundaSource {
        private final int[] array;
        private final int start;

        IntArray(int[] array, int start, long size) {
            super(StreamShape.INT_VALUE, size);
            this.array = array;
            this.start = start;
        }

        @Override
        void push(long index, Sink<Object> sink) {
            sink.accept(array[start + (int) index]);
        }

        @Override
        SundaSource part(long from, long to) {
            return new IntArray(array, start + (int) from, to - from);
        }

        @Override
        Spliterator<?> typedSpliterator() {
            return Spliterators.spliterator(array, start, start + (int) size, Spliterator.ORDERED);
        }
    }

    static final class LongArray extends SundaSource {
        private final long[] array;
        private final int start;

        LongArray(long[] array, int start, long size) {
            super(StreamShape.LONG_VALUE, size);
            this.array = array;
            this.start = start;
        }

        @Override
        void push(long index, Sink<Object> sink) {
            sink.accept(array[start + (int) index]);
        }

        @Override
        SundaSource part(long from, long to) {
            return new LongArray(array, start + (int) from, to - from);
        }

        @Override
        Spliterator<?> typedSpliterator() {
            return Spliterators.spliterator(array, start, start + (int) size, Spliterator.ORDERED);
        }
    }

    static final class DoubleArray extends SundaSource {
        private final double[] array;
        private final int start;

        DoubleArray(double[] array, int start, long size) {
            super(StreamShape.DOUBLE_VALUE, size);
            this.array = array;
            this.start = start;
        }

        @Override
        void push(long index, Sink<Object> sink) {
            sink.accept(array[start + (int) index]);
        }

        @Override
        SundaSource part(long from, long to) {
            return new DoubleArray(array, start + (int) from, to - from);
        }

        @Override
        Spliterator<?> typedSpliterator() {
            return Spliterators.spliterator(array, start, start + (int) size, Spliterator.ORDERED);
        }
    }

    static final class ObjectArray extends SundaSource {
        final Object[] array;
        final int start;

        ObjectArray(Object[] array, int start, long size) {
            super(StreamShape.REFERENCE, size);
            this.array = array;
            this.start = start;
        }

        @Override
        void push(long index, Sink<Object> sink) {
            sink.accept(array[start + (int) index]);
        }

        @Override
        SundaSource part(long from, long to) {
            return new ObjectArray(array, start + (int) from, to - from);
        }

        @Override
        Spliterator<?> typedSpliterator() {
            return Spliterators.spliterator(array, start, start + (int) size, Spliterator.ORDERED);
        }
    }

    static final class RandomAccessList extends SundaSource {
        private final List<?> list;
        private final int start;

        RandomAccessList(List<?> list, int start, long size) {
            super(StreamShape.REFERENCE, size);
            this.list = list;
            this.start = start;
        }

        @Override
        void push(long index, Sink<Object> sink) {
            sink.accept(element(index));
        }

        private Object element(long index) {
            try {
                return list.get(start + (int) index);
            } catch (IndexOutOfBoundsException shrunk) {
                throw new ConcurrentModificationException();
            }
        }

        @Override
        SundaSource part(long from, long to) {
            return new RandomAccessList(list, start + (int) from, to - from);
        }

        @Override
        Spliterator<?> typedSpliterator() {
            return new Spliterators.AbstractSpliterator<Object>(size, Spliterator.ORDERED) {
                private int next;

                @Override
                public boolean tryAdvance(Consumer<? super Object> action) {
                    if (next == size) {
                        return false;
                    }
                    action.accept(element(next++));
                    return true;
                }
            };
        }
    }

    /** What {@code skip} and {@code limit} keep of a source, seen through the stages before them, which keep its size. */
    static final class Staged extends SundaSource {
        private final SundaSource inner;
        private final AbstractPipeline<?, Object, ?> stages;

        Staged(SundaSource inner, AbstractPipeline<?, Object, ?> stages) {
            super(stages.getOutputShape(), inner.size);
            this.inner = inner.asInputOf(stages);
            this.stages = stages;
        }

        @Override
        void push(long index, Sink<Object> sink) {
            inner.push(index, sink);
        }

        @Override
        SundaSource part(long from, long to) {
            return new Staged(inner.part(from, to), stages);
        }

        @Override
        Spliterator<?> typedSpliterator() {
            return stages.wrapSpliterator(inner.spliterator());
        }

        @Override
        Sink<Object> wrap(Sink<Object> sink) {
            return inner.wrap(stages.wrapSink(sink));
        }

        @Override
        String describe(long index) {
            return inner.describe(index);
        }
    }

    private static final class Boxed extends SundaSource {
        private final SundaSource inner;

        Boxed(SundaSource inner) {
            super(StreamShape.REFERENCE, inner.size);
            this.inner = inner;
        }

        @Override
        void push(long index, Sink<Object> sink) {
            inner.push(index, sink);
        }

        @Override
        SundaSource part(long from, long to) {
            return new Boxed(inner.part(from, to));
        }

        @Override
        Spliterator<?> typedSpliterator() {
            return inner.typedSpliterator();
        }

        @Override
        Sink<Object> wrap(Sink<Object> sink) {
            return inner.wrap(new Boxing(sink));
        }

        @Override
        String describe(long index) {
            return inner.describe(index);
        }
    }

    private static final class Boxing extends Sink.ChainedReference<Object, Object> {
        Boxing(Sink<Object> downstream) {
            super(downstream);
        }

        @Override
        public void accept(Object element) {
            downstream.accept(element);
        }

        @Override
        public void accept(int value) {
            accept((Object) value);
        }

        @Override
        public void accept(long value) {
            accept((Object) value);
        }

        @Override
        public void accept(double value) {
            accept((Object) value);
        }
    }
}
