package java.util.stream;

import java.util.function.DoubleConsumer;
import java.util.function.IntConsumer;
import java.util.function.LongConsumer;
import sunda.runtime.Item;
import sunda.runtime.LargeArrays;

/** The sink that stores each item's value in an array. Where stages filter, a second array says which places were taken. */
abstract class SundaStore implements Sink<Object>, SundaBuffer.Contents {
    private final Places places;
    /** Null unless stages filter. */
    private final boolean[] taken;

    private SundaStore(Places places, boolean[] taken) {
        this.places = places;
        this.taken = taken;
    }

    static Object allocate(StreamShape shape, int length) {
        return switch (shape) {
            case INT_VALUE -> LargeArrays.of(int.class, length);
            case LONG_VALUE -> LargeArrays.of(long.class, length);
            case DOUBLE_VALUE -> LargeArrays.of(double.class, length);
            case REFERENCE -> new Object[length];
        };
    }

    /** Each item has the place of its own index. */
    static SundaStore of(Object array) {
        return of(array, new Places(), null);
    }

    /** The same, for a buffer. */
    static SundaStore in(SundaRoom room, StreamShape shape, boolean filters) {
        return of(room.column(allocate(shape, 0).getClass()), new Places(), filters ? room.column(boolean[].class) : null);
    }

    /** The same, where the values are most likely the very elements that are in the array already. */
    static SundaStore over(Object[] elements, SundaRoom room, boolean filters) {
        return new OfElements(elements, filters ? room.column(boolean[].class) : null);
    }

    private static SundaStore of(Object array, Places places, boolean[] taken) {
        if (array instanceof int[] ints) {
            return new OfInts(ints, places, taken);
        } else if (array instanceof long[] longs) {
            return new OfLongs(longs, places, taken);
        }
        return array instanceof double[] doubles ? new OfDoubles(doubles, places, taken) : new OfObjects((Object[]) array, places, taken);
    }

    /** A sink for one thread of the JVM, whose values take the places from {@code first} on. */
    final Sink<Object> filledFrom(int first) {
        return of(array(), new ConsecutivePlaces(first), null);
    }

    @Override
    public final Sink<?> sink() {
        return this;
    }

    abstract Object array();

    abstract Node<?> node();

    final int take() {
        int place = places.next();
        if (taken != null) {
            taken[place] = true;
        }
        return place;
    }

    /** Frees a place, and says whether it held a value. */
    final boolean free(int place) {
        if (taken == null) {
            return true;
        }
        boolean wasTaken = taken[place];
        taken[place] = false;
        return wasTaken;
    }

    private static class Places {
        int next() {
            return (int) Item.index();
        }
    }

    private static final class ConsecutivePlaces extends Places {
        private int next;

        ConsecutivePlaces(int first) {
            next = first;
        }

        @Override
        int next() {
            return next++;
        }
    }

    private static final class OfInts extends SundaStore implements IntConsumer {
        private final int[] values;

        OfInts(int[] values, Places places, boolean[] taken) {
            super(places, taken);
            this.values = values;
        }

        @Override
        public void accept(int value) {
            values[take()] = value;
        }

        @Override
        public void accept(Object value) {
            accept(((Integer) value).intValue());
        }

        @Override
        Object array() {
            return values;
        }

        @Override
        Node<?> node() {
            return Nodes.node(values);
        }

        @Override
        public void deliver(int from, int to, Sink<Object> sink) {
            for (int place = from; place < to; place++) {
                if (free(place)) sink.accept(values[place]);
            }
        }
    }

    private static final class OfLongs extends SundaStore implements LongConsumer {
        private final long[] values;

        OfLongs(long[] values, Places places, boolean[] taken) {
            super(places, taken);
            this.values = values;
        }

        @Override
        public void accept(long value) {
            values[take()] = value;
        }

        @Override
        public void accept(Object value) {
            accept(((Long) value).longValue());
        }

        @Override
        Object array() {
            return values;
        }

        @Override
        Node<?> node() {
            return Nodes.node(values);
        }

        @Override
        public void deliver(int from, int to, Sink<Object> sink) {
            for (int place = from; place < to; place++) {
                if (free(place)) sink.accept(values[place]);
            }
        }
    }

    private static final class OfDoubles extends SundaStore implements DoubleConsumer {
        private final double[] values;

        OfDoubles(double[] values, Places places, boolean[] taken) {
            super(places, taken);
            this.values = values;
        }

        @Override
        public void accept(double value) {
            values[take()] = value;
        }

        @Override
        public void accept(Object value) {
            accept(((Double) value).doubleValue());
        }

        @Override
        Object array() {
            return values;
        }

        @Override
        Node<?> node() {
            return Nodes.node(values);
        }

        @Override
        public void deliver(int from, int to, Sink<Object> sink) {
            for (int place = from; place < to; place++) {
                if (free(place)) sink.accept(values[place]);
            }
        }
    }

    private static class OfObjects extends SundaStore {
        final Object[] values;

        OfObjects(Object[] values, Places places, boolean[] taken) {
            super(places, taken);
            this.values = values;
        }

        @Override
        public void accept(Object value) {
            values[take()] = value;
        }

        @Override
        Object array() {
            return values;
        }

        @Override
        Node<?> node() {
            return Nodes.node(values);
        }

        @Override
        public void deliver(int from, int to, Sink<Object> sink) {
            for (int place = from; place < to; place++) {
                Object value = values[place];
                values[place] = null;
                if (free(place)) sink.accept(value);
            }
        }
    }

    /** A device's references reach the heap slowly, so it stores only those that differ. */
    private static final class OfElements extends OfObjects {
        OfElements(Object[] elements, boolean[] taken) {
            super(elements, new Places(), taken);
        }

        @Override
        public void accept(Object value) {
            int place = take();
            if (values[place] != value) values[place] = value;
        }
    }
}
