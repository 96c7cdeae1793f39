package java.util.stream;

import java.lang.reflect.Array;
import java.util.AbstractList;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.Spliterator;
import jdk.internal.misc.Unsafe;
import sunda.runtime.Fields;

/** What is left of one of the JDK's spliterators, taken over as a {@link SundaSource}. */
final class SundaOrigin {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long MOD_COUNT = UNSAFE.objectFieldOffset(AbstractList.class, "modCount");

    private enum Kind { INT_RANGE, LONG_RANGE, ARRAY, ARRAY_LIST, SUB_LIST, VECTOR, RANDOM_ACCESS, SLICE, WRAPPING, UNKNOWN }

    private static final ClassValue<Kind> KINDS = new ClassValue<>() {
        @Override
        protected Kind computeValue(Class<?> type) {
            return switch (type.getName()) {
                case "java.util.stream.Streams$RangeIntSpliterator" -> Kind.INT_RANGE;
                case "java.util.stream.Streams$RangeLongSpliterator" -> Kind.LONG_RANGE;
                case "java.util.Spliterators$ArraySpliterator", "java.util.Spliterators$IntArraySpliterator",
                        "java.util.Spliterators$LongArraySpliterator", "java.util.Spliterators$DoubleArraySpliterator" -> Kind.ARRAY;
                case "java.util.ArrayList$ArrayListSpliterator" -> Kind.ARRAY_LIST;
                case "java.util.ArrayList$SubList$2" -> Kind.SUB_LIST;
                case "java.util.Vector$VectorSpliterator" -> Kind.VECTOR;
                case "java.util.AbstractList$RandomAccessSpliterator" -> Kind.RANDOM_ACCESS;
                case "java.util.stream.StreamSpliterators$WrappingSpliterator",
                        "java.util.stream.StreamSpliterators$IntWrappingSpliterator",
                        "java.util.stream.StreamSpliterators$LongWrappingSpliterator",
                        "java.util.stream.StreamSpliterators$DoubleWrappingSpliterator" -> Kind.WRAPPING;
                default -> StreamSpliterators.SliceSpliterator.class.isAssignableFrom(type) ? Kind.SLICE : Kind.UNKNOWN;
            };
        }
    };

    final SundaSource source;
    /** The list that must not change, or null. */
    private final Object list;
    private final int expectedModCount;

    private SundaOrigin(SundaSource source, Object list, int expectedModCount) {
        this.source = source;
        this.list = list;
        this.expectedModCount = expectedModCount;
    }

    /** The spliterator that a {@code skip} or {@code limit} cuts, or null if this is something else. */
    static Spliterator<?> slicedBy(Spliterator<?> spliterator) {
        return spliterator instanceof StreamSpliterators.SliceSpliterator<?, ?> slice ? slice.s : null;
    }

    /** The stages that a spliterator applies to {@link #wrappedBy another}, if it has not begun to; otherwise null. */
    static AbstractPipeline<?, Object, ?> stagesOf(Spliterator<?> spliterator) {
        boolean isFresh = KINDS.get(spliterator.getClass()) == Kind.WRAPPING
                && Fields.reference(spliterator, "buffer") == null && !Fields.booleanOf(spliterator, "finished");
        return isFresh ? Fields.reference(spliterator, "ph") : null;
    }

    static Spliterator<?> wrappedBy(Spliterator<?> spliterator) {
        spliterator.estimateSize();
        return Fields.reference(spliterator, "spliterator");
    }

    /** Whether {@link #take} knows spliterators of this class, which wrap no other. */
    static boolean knows(Spliterator<?> spliterator) {
        return KINDS.get(spliterator.getClass()).compareTo(Kind.SLICE) < 0;
    }

    /** Binds and empties a spliterator that has elements. Null, with nothing taken, where the stock code has to complain. */
    static SundaOrigin take(Spliterator<?> from) {
        long size = from.estimateSize();
        return switch (KINDS.get(from.getClass())) {
            case INT_RANGE -> takeIntRange(from, size);
            case LONG_RANGE -> takeLongRange(from, size);
            case ARRAY -> takeIndexed(from, Fields.reference(from, "array"), null);
            case ARRAY_LIST -> takeArrayList(from, Fields.reference(from, "this$0"));
            case SUB_LIST -> takeArrayList(from, Fields.reference(Fields.reference(from, "this$0"), "root"));
            case VECTOR -> takeIndexed(from, Fields.reference(from, "array"), Fields.reference(from, "this$0"));
            case RANDOM_ACCESS -> takeIndexed(from, Fields.reference(from, "list"), Fields.reference(from, "alist"));
            case SLICE -> takeSlice((StreamSpliterators.SliceSpliterator<?, ?>) from);
            case WRAPPING -> takeStaged(from);
            case UNKNOWN -> null;
        };
    }

    /** What a list's spliterator does after its last element. */
    void checkUnmodified() {
        if (list != null && UNSAFE.getInt(list, MOD_COUNT) != expectedModCount) {
            throw new ConcurrentModificationException();
        }
    }

    private static SundaOrigin takeIntRange(Spliterator<?> range, long size) {
        SundaSource source = new SundaSource.IntRange(Fields.intOf(range, "from"), size, Fields.intOf(range, "last") > 0);
        Fields.setInt(range, "from", Fields.intOf(range, "upTo"));
        Fields.setInt(range, "last", 0);
        return new SundaOrigin(source, null, 0);
    }

    private static SundaOrigin takeLongRange(Spliterator<?> range, long size) {
        SundaSource source = new SundaSource.LongRange(Fields.longOf(range, "from"), size, Fields.intOf(range, "last") > 0);
        Fields.setLong(range, "from", Fields.longOf(range, "upTo"));
        Fields.setInt(range, "last", 0);
        return new SundaOrigin(source, null, 0);
    }

    private static SundaOrigin takeArrayList(Spliterator<?> from, Object list) {
        return takeIndexed(from, Fields.reference(list, "elementData"), list);
    }

    private static SundaOrigin takeIndexed(Spliterator<?> from, Object elements, Object list) {
        int start = Fields.intOf(from, "index");
        int fence = Fields.intOf(from, "fence");
        if (elements == null || elements.getClass().isArray() && Array.getLength(elements) < fence) {
            return null;
        }
        Fields.setInt(from, "index", fence);
        return new SundaOrigin(indexed(elements, start, fence - start), list, list == null ? 0 : Fields.intOf(from, "expectedModCount"));
    }

    private static SundaSource indexed(Object elements, int start, int size) {
        if (elements instanceof int[] ints) {
            return new SundaSource.IntArray(ints, start, size);
        } else if (elements instanceof long[] longs) {
            return new SundaSource.LongArray(longs, start, size);
        } else if (elements instanceof double[] doubles) {
            return new SundaSource.DoubleArray(doubles, start, size);
        } else if (elements instanceof Object[] objects) {
            return new SundaSource.ObjectArray(objects, start, size);
        }
        return new SundaSource.RandomAccessList((List<?>) elements, start, size);
    }

    private static SundaOrigin takeSlice(StreamSpliterators.SliceSpliterator<?, ?> slice) {
        SundaOrigin whole = take(slice.s);
        if (whole == null) {
            return null;
        }
        SundaSource kept = whole.source.part(Math.max(slice.sliceOrigin - slice.index, 0), slice.fence - slice.index);
        slice.index = slice.fence;
        return new SundaOrigin(kept, whole.list, whole.expectedModCount);
    }

    private static SundaOrigin takeStaged(Spliterator<?> wrapping) {
        AbstractPipeline<?, Object, ?> stages = stagesOf(wrapping);
        SundaOrigin inner = take(wrappedBy(wrapping));
        return inner == null ? null : new SundaOrigin(new SundaSource.Staged(inner.source, stages), inner.list, inner.expectedModCount);
    }
}
