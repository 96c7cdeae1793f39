package java.util.stream;

import java.lang.reflect.Array;
import java.util.AbstractList;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.Spliterator;
import java.util.function.Consumer;
import jdk.internal.misc.Unsafe;
import sunda.runtime.Fields;
import sunda.runtime.Leaves;

/** What is left of one of the JDK's spliterators, seen as a {@link SundaSource}. */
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
    private final Spliterator<?> spliterator;
    /** The collections that must not change. */
    final List<Watch> watches;

    SundaOrigin(Spliterator<?> spliterator, SundaSource source, List<Watch> watches) {
        this.spliterator = spliterator;
        this.source = source;
        this.watches = watches;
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

    /** Whether {@link #of} knows spliterators of this class, which wrap no other. */
    static boolean knows(Spliterator<?> spliterator) {
        return KINDS.get(spliterator.getClass()).compareTo(Kind.SLICE) < 0;
    }

    /** For one that it {@link #knows}: whether it is sure to run none of the program's code. */
    static boolean runsNoCode(Spliterator<?> spliterator) {
        return KINDS.get(spliterator.getClass()) != Kind.RANDOM_ACCESS || isImmutable(Fields.reference(spliterator, "list"));
    }

    /** What {@code List.of} and {@code Stream.toList} give. */
    private static boolean isImmutable(Object list) {
        return list.getClass().getName().equals("java.util.ImmutableCollections$ListN");
    }

    /** Binds a spliterator that has elements. Null where the stock code has to complain. */
    static SundaOrigin of(Spliterator<?> from) {
        long size = from.estimateSize();
        return switch (KINDS.get(from.getClass())) {
            case INT_RANGE -> new SundaOrigin(from, new SundaSource.IntRange(Fields.intOf(from, "from"), size, isClosed(from)), List.of());
            case LONG_RANGE ->
                    new SundaOrigin(from, new SundaSource.LongRange(Fields.longOf(from, "from"), size, isClosed(from)), List.of());
            case ARRAY -> ofIndexed(from, Fields.reference(from, "array"), null);
            case ARRAY_LIST -> ofArrayList(from, Fields.reference(from, "this$0"));
            case SUB_LIST -> ofArrayList(from, Fields.reference(Fields.reference(from, "this$0"), "root"));
            case VECTOR -> ofIndexed(from, Fields.reference(from, "array"), Fields.reference(from, "this$0"));
            case RANDOM_ACCESS -> ofIndexed(from, Fields.reference(from, "list"), Fields.reference(from, "alist"));
            case SLICE -> ofSlice((StreamSpliterators.SliceSpliterator<?, ?>) from);
            case WRAPPING -> ofStaged(from);
            case UNKNOWN -> SundaDrain.knows(from) ? SundaDrain.drain(from) : null;
        };
    }

    boolean isDrained() {
        return spliterator instanceof SundaDrain;
    }

    /** Splits the spliterator as the stock stream's tasks would, and leaves it empty. */
    Leaves split(long mostItemsOfLeaf) {
        if (isDrained()) {
            return new Leaves(spliterator, -1);
        }
        Leaves leaves = new Leaves(spliterator, mostItemsOfLeaf);
        runSkipped(leaves.firstSpliterator());
        empty(spliterator);
        return leaves;
    }

    /** The stock stream's first leaf runs the elements that it skips through the stages before {@code skip}, and a program can see it. */
    private static void runSkipped(Spliterator<?> leaf) {
        if (leaf instanceof StreamSpliterators.SliceSpliterator<?, ?> slice) {
            runSkipped(slice.s);
            Kind kind = KINDS.get(slice.s.getClass());
            boolean runsCode = kind == Kind.WRAPPING || kind == Kind.SLICE || kind == Kind.RANDOM_ACCESS;
            Consumer<Object> discard = new Consumer<>() {
                @Override
                public void accept(Object skipped) {
                }
            };
            while (runsCode && slice.index < slice.sliceOrigin) {
                slice.s.tryAdvance(discard);
                slice.index++;
            }
        } else if (KINDS.get(leaf.getClass()) == Kind.WRAPPING) {
            runSkipped(wrappedBy(leaf));
        }
    }

    private static void empty(Spliterator<?> spliterator) {
        Kind kind = KINDS.get(spliterator.getClass());
        if (spliterator instanceof StreamSpliterators.SliceSpliterator<?, ?> slice) {
            slice.index = slice.fence;
        } else if (kind == Kind.INT_RANGE) {
            Fields.setInt(spliterator, "from", Fields.intOf(spliterator, "upTo"));
            Fields.setInt(spliterator, "last", 0);
        } else if (kind == Kind.LONG_RANGE) {
            Fields.setLong(spliterator, "from", Fields.longOf(spliterator, "upTo"));
            Fields.setInt(spliterator, "last", 0);
        } else if (kind != Kind.WRAPPING) {
            Fields.setInt(spliterator, "index", Fields.intOf(spliterator, "fence"));
        }
    }

    /** What a list's spliterator does after its last element. */
    void checkUnmodified() {
        for (int k = 0; k < watches.size(); k++) {
            Watch watch = watches.get(k);
            if (UNSAFE.getInt(watch.collection, watch.modCountOffset) != watch.expected) {
                throw new ConcurrentModificationException();
            }
        }
    }

    private static boolean isClosed(Spliterator<?> range) {
        return Fields.intOf(range, "last") > 0;
    }

    private static SundaOrigin ofArrayList(Spliterator<?> from, Object list) {
        return ofIndexed(from, Fields.reference(list, "elementData"), list);
    }

    private static SundaOrigin ofIndexed(Spliterator<?> from, Object elements, Object list) {
        int start = Fields.intOf(from, "index");
        int fence = Fields.intOf(from, "fence");
        if (elements == null || elements.getClass().isArray() && Array.getLength(elements) < fence) {
            return null;
        }
        List<Watch> watches = list == null ? List.of() : List.of(new Watch(list, MOD_COUNT, Fields.intOf(from, "expectedModCount")));
        return new SundaOrigin(from, indexed(elements, start, fence - start), watches);
    }

    static SundaSource indexed(Object elements, int start, int size) {
        if (elements instanceof int[] ints) {
            return new SundaSource.IntArray(ints, start, size);
        } else if (elements instanceof long[] longs) {
            return new SundaSource.LongArray(longs, start, size);
        } else if (elements instanceof double[] doubles) {
            return new SundaSource.DoubleArray(doubles, start, size);
        } else if (elements instanceof Object[] objects) {
            return new SundaSource.ObjectArray(objects, start, size);
        }
        return isImmutable(elements)
                ? new SundaSource.ObjectArray(Fields.reference(elements, "elements"), start, size)
                : new SundaSource.RandomAccessList((List<?>) elements, start, size);
    }

    private static SundaOrigin ofSlice(StreamSpliterators.SliceSpliterator<?, ?> slice) {
        SundaOrigin whole = of(slice.s);
        if (whole == null) {
            return null;
        }
        SundaSource kept = whole.source.part(Math.max(slice.sliceOrigin - slice.index, 0), slice.fence - slice.index);
        return new SundaOrigin((Spliterator<?>) slice, kept, whole.watches);
    }

    private static SundaOrigin ofStaged(Spliterator<?> wrapping) {
        AbstractPipeline<?, Object, ?> stages = stagesOf(wrapping);
        SundaOrigin inner = of(wrappedBy(wrapping));
        return inner == null ? null : new SundaOrigin(wrapping, new SundaSource.Staged(inner.source, stages), inner.watches);
    }

    record Watch(Object collection, long modCountOffset, int expected) {
    }
}
