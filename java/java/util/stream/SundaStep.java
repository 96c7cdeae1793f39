package java.util.stream;

import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import sunda.runtime.Fields;
import sunda.runtime.Item;

/**
 * One collector of a nest, in two halves. {@link #store} runs its functions for an item, on a device, and leaves what they gave in
 * columns. A {@link Reader} then does to a container what the JDK's accumulator would have done.
 *
 * <p>Both are told the item's <i>group</i>: a number for the keys that have led to this container, or {@link SundaKeys#UNKNOWN}.
 */
abstract class SundaStep {
    abstract void store(Object element, int group);

    /** For one thread, and so many neighbouring items of one leaf. */
    abstract Reader reader(int items);

    static int place() {
        return (int) Item.index();
    }

    abstract static class Reader {
        abstract void add(Object container, int place, int group);

        /** After the last item. */
        void end() {
        }
    }

    /** A reader that has another behind it. */
    abstract static class ChainedReader extends Reader {
        final Reader next;

        ChainedReader(Reader next) {
            this.next = next;
        }

        @Override
        void end() {
            next.end();
        }
    }

    /**
     * Where the steps of one piece of work are.
     *
     * @param first the item at the place zero
     * @param isShared whether several threads fill the same containers
     * @param totals null unless the collector makes integer sums by group
     */
    record Place(SundaSource source, long first, SundaRoom room, boolean isShared, SundaTotals totals) {
    }

    /** The sink in front of the outermost step. */
    static final class Root implements SundaBuffer.Contents, Sink<Object> {
        private final boolean[] taken;
        private final Object shared;
        private final SundaStep step;
        private final SundaTotals totals;

        Root(Place place, boolean filters, Object shared, SundaStep step) {
            taken = filters ? place.room.column(boolean[].class) : null;
            this.shared = shared;
            this.step = step;
            totals = place.totals;
        }

        @Override
        public Sink<?> sink() {
            return this;
        }

        @Override
        public void accept(Object element) {
            if (taken != null && !SundaTotals.areOn(totals)) {
                taken[place()] = true;
            }
            step.store(element, 0);
        }

        @Override
        public void deliver(int from, int to, Sink<Object> leafSink) {
            Object container = shared != null ? shared : SundaFold.boxOf(leafSink).state;
            if (SundaTotals.areOn(totals)) {
                totals.deliver(to, container);
                return;
            }
            Reader reader = step.reader(to - from);
            for (int place = from; place < to; place++) {
                if (taken == null || free(taken, place)) reader.add(container, place, 0);
            }
            reader.end();
        }
    }

    private static boolean free(boolean[] flags, int place) {
        boolean wasSet = flags[place];
        flags[place] = false;
        return wasSet;
    }

    static final class Mapping extends SundaStep {
        private final Function<Object, Object> mapper;
        private final SundaStep next;

        Mapping(Function<Object, Object> mapper, SundaStep next) {
            this.mapper = mapper;
            this.next = next;
        }

        @Override
        void store(Object element, int group) {
            next.store(mapper.apply(element), group);
        }

        @Override
        Reader reader(int items) {
            return next.reader(items);
        }
    }

    static final class Filtering extends SundaStep {
        private final Predicate<Object> predicate;
        private final byte[] passes;
        private final SundaStep next;

        Filtering(Place place, Predicate<Object> predicate, SundaStep next) {
            this.predicate = predicate;
            passes = place.room.column(byte[].class);
            this.next = next;
        }

        @Override
        void store(Object element, int group) {
            boolean holds = predicate.test(element);
            passes[place()] = (byte) (holds ? 1 : 0);
            if (holds) {
                next.store(element, group);
            }
        }

        @Override
        Reader reader(int items) {
            return new ChainedReader(next.reader(items)) {
                @Override
                void add(Object container, int place, int group) {
                    if (passes[place] != 0) next.add(container, place, group);
                }
            };
        }
    }

    static final class Partitioning extends SundaStep implements SundaTotals.Groups {
        private final Predicate<Object> predicate;
        private final SundaTotals totals;
        private final byte[] sides;
        private final SundaStep next;

        Partitioning(Place place, Predicate<Object> predicate, SundaStep next) {
            this.predicate = predicate;
            totals = place.totals;
            sides = place.room.column(byte[].class);
            this.next = next;
        }

        private static int groupOf(int group, int side) {
            return group == SundaKeys.UNKNOWN || group > Integer.MAX_VALUE / 2 ? SundaKeys.UNKNOWN : 2 * group + side;
        }

        @Override
        void store(Object element, int group) {
            int side = predicate.test(element) ? 1 : 0;
            if (!SundaTotals.areOn(totals)) {
                sides[place()] = (byte) side;
            }
            next.store(element, groupOf(group, side));
        }

        @Override
        public void add(Object container, int side, long sum, int size) {
            SundaTotals.addTo(((Map<?, ?>) container).get(side != 0), sum, size);
        }

        @Override
        Reader reader(int items) {
            return new ChainedReader(next.reader(items)) {
                @Override
                void add(Object container, int place, int group) {
                    next.add(((Map<?, ?>) container).get(sides[place] != 0), place, groupOf(group, sides[place]));
                }
            };
        }
    }

    /** {@code toMap} without a function for merging. A copy of the JDK's accumulator makes the entries, and complains of duplicates. */
    static final class UniqueKeys extends SundaStep {
        private final Function<Object, Object> keyMapper;
        private final Function<Object, Object> valueMapper;
        private final SundaColumn keys;
        private final SundaColumn values;
        private final BiConsumer<Object, Object> accumulator;

        UniqueKeys(Place place, Object accumulator, Function<Object, Object> keyMapper, Function<Object, Object> valueMapper) {
            this.keyMapper = keyMapper;
            this.valueMapper = valueMapper;
            keys = new SundaColumn.OfKeys(place);
            values = new SundaColumn(place);
            this.accumulator = Fields.lambdaLike(accumulator, new Taking(keys), new Taking(values));
        }

        @Override
        void store(Object element, int group) {
            Object key = keyMapper.apply(element);
            Object value = valueMapper.apply(element);
            values.store(value);
            keys.store(key);
        }

        @Override
        Reader reader(int items) {
            return new Reader() {
                @Override
                void add(Object container, int place, int group) {
                    accumulator.accept(container, place);
                }
            };
        }

        private record Taking(SundaColumn column) implements Function<Object, Object> {
            @Override
            public Object apply(Object place) {
                return column.take((Integer) place);
            }
        }
    }

    /** Any other accumulator, which the JVM gives the elements. */
    static final class Other extends SundaStep {
        private final SundaColumn elements;
        private final BiConsumer<Object, Object> accumulator;

        Other(Place place, BiConsumer<Object, Object> accumulator) {
            elements = new SundaColumn(place);
            this.accumulator = accumulator;
        }

        @Override
        void store(Object element, int group) {
            elements.store(element);
        }

        @Override
        Reader reader(int items) {
            return new Reader() {
                @Override
                void add(Object container, int place, int group) {
                    accumulator.accept(container, elements.take(place));
                }
            };
        }
    }
}
