package java.util.stream;

import java.lang.reflect.Array;
import sunda.runtime.Call;
import sunda.runtime.Crew;
import sunda.runtime.Item;
import sunda.runtime.Results;

/** An array with a place for each item's value. Where stages filter, a second array says which places were taken. */
final class SundaBuffer extends SundaJob {
    private static final int BLOCK = 1 << 15;

    private final Store store;
    private final boolean[] taken;

    private SundaBuffer(SundaSource source, long offset, PipelineHelper<Object> stages, Store store) {
        super(source, offset, stages, (Sink<?>) store);
        this.store = store;
        taken = store.places.taken;
    }

    static Object allocate(StreamShape shape, int length) {
        return switch (shape) {
            case INT_VALUE -> Results.allocate(int.class, length);
            case LONG_VALUE -> Results.allocate(long.class, length);
            case DOUBLE_VALUE -> Results.allocate(double.class, length);
            case REFERENCE -> new Object[length];
        };
    }

    /** A job like those of {@link #fill}, only for the compiler to look at. */
    static SundaBuffer sample(AbstractPipeline<?, Object, ?> stages, SundaSource source, boolean filters) {
        Store store = Store.of(allocate(stages.getOutputShape(), 1), new Places(filters ? new boolean[1] : null));
        return new SundaBuffer(source.part(0, 1), 0, stages, store);
    }

    /** Runs the items [from, to) into {@code array}, and returns their values: that very array, unless some gave none. */
    static Node<Object> fill(Call call, AbstractPipeline<?, Object, ?> stages, SundaSource source, long from, long to, Object array,
            boolean filters) {
        Store store = Store.of(array, new Places(filters ? new boolean[(int) (to - from)] : null));
        SundaBuffer buffer = new SundaBuffer(source.part(from, to), from, stages, store);
        call.run(buffer);
        return (filters ? buffer.compacted(stages.getOutputShape()) : store).node();
    }

    @Override
    public long[] runOnJvm(long from, long to) {
        @SuppressWarnings("unchecked")
        Sink<Object> sink = (Sink<Object>) Store.of(store.array(), new ConsecutivePlaces(taken, (int) from));
        stages.wrapAndCopyInto(sink, source.part(from, to).spliterator());
        return null;
    }

    private Store compacted(StreamShape shape) {
        int blocks = (taken.length + BLOCK - 1) / BLOCK;
        int[] starts = new int[blocks + 1];
        new Crew() {
            @Override
            protected long[] run(long from, long to) {
                for (int block = (int) from; block < to; block++) {
                    starts[block + 1] = countTaken(block * BLOCK, Math.min(taken.length, (block + 1) * BLOCK));
                }
                return null;
            }
        }.runAll(blocks);
        for (int block = 0; block < blocks; block++) {
            starts[block + 1] += starts[block];
        }
        if (starts[blocks] == Array.getLength(store.array())) {
            return store;
        }
        Store dense = Store.of(allocate(shape, starts[blocks]), null);
        new Crew() {
            @Override
            protected long[] run(long from, long to) {
                store.gather((int) from * BLOCK, dense.array(), starts[(int) from], starts[(int) to]);
                return null;
            }
        }.runAll(blocks);
        return dense;
    }

    private int countTaken(int from, int to) {
        int count = 0;
        for (int i = from; i < to; i++) {
            count += taken[i] ? 1 : 0;
        }
        return count;
    }

    /** Each item has the place of its own index. */
    private static class Places {
        final boolean[] taken;

        Places(boolean[] taken) {
            this.taken = taken;
        }

        int next() {
            return (int) Item.index();
        }

        final int take() {
            int place = next();
            if (taken != null) {
                taken[place] = true;
            }
            return place;
        }
    }

    /** The values of a stretch of items take that stretch's first places, which keeps their order just as well. */
    private static final class ConsecutivePlaces extends Places {
        private int next;

        ConsecutivePlaces(boolean[] taken, int first) {
            super(taken);
            next = first;
        }

        @Override
        int next() {
            return next++;
        }
    }

    /** The sink that stores values of one shape. */
    private abstract static class Store {
        final Places places;

        Store(Places places) {
            this.places = places;
        }

        static Store of(Object array, Places places) {
            if (array instanceof int[] ints) {
                return new IntStore(ints, places);
            } else if (array instanceof long[] longs) {
                return new LongStore(longs, places);
            }
            return array instanceof double[] doubles ? new DoubleStore(doubles, places) : new ObjectStore((Object[]) array, places);
        }

        abstract Object array();

        abstract Node<?> typedNode();

        /** Fills [at, end) of {@code dense} from the taken places, starting at {@code from}. It has no branch to mispredict. */
        abstract void gather(int from, Object dense, int at, int end);

        @SuppressWarnings("unchecked")
        final Node<Object> node() {
            return (Node<Object>) typedNode();
        }
    }

    private static final class IntStore extends Store implements Sink.OfInt {
        private final int[] values;

        IntStore(int[] values, Places places) {
            super(places);
            this.values = values;
        }

        @Override
        public void accept(int value) {
            values[places.take()] = value;
        }

        @Override
        Object array() {
            return values;
        }

        @Override
        Node<?> typedNode() {
            return Nodes.node(values);
        }

        @Override
        void gather(int from, Object dense, int at, int end) {
            for (int i = from, next = at; next < end; next += places.taken[i++] ? 1 : 0) {
                ((int[]) dense)[next] = values[i];
            }
        }
    }

    private static final class LongStore extends Store implements Sink.OfLong {
        private final long[] values;

        LongStore(long[] values, Places places) {
            super(places);
            this.values = values;
        }

        @Override
        public void accept(long value) {
            values[places.take()] = value;
        }

        @Override
        Object array() {
            return values;
        }

        @Override
        Node<?> typedNode() {
            return Nodes.node(values);
        }

        @Override
        void gather(int from, Object dense, int at, int end) {
            for (int i = from, next = at; next < end; next += places.taken[i++] ? 1 : 0) {
                ((long[]) dense)[next] = values[i];
            }
        }
    }

    private static final class DoubleStore extends Store implements Sink.OfDouble {
        private final double[] values;

        DoubleStore(double[] values, Places places) {
            super(places);
            this.values = values;
        }

        @Override
        public void accept(double value) {
            values[places.take()] = value;
        }

        @Override
        Object array() {
            return values;
        }

        @Override
        Node<?> typedNode() {
            return Nodes.node(values);
        }

        @Override
        void gather(int from, Object dense, int at, int end) {
            for (int i = from, next = at; next < end; next += places.taken[i++] ? 1 : 0) {
                ((double[]) dense)[next] = values[i];
            }
        }
    }

    private static final class ObjectStore extends Store implements Sink<Object> {
        private final Object[] values;

        ObjectStore(Object[] values, Places places) {
            super(places);
            this.values = values;
        }

        @Override
        public void accept(Object value) {
            values[places.take()] = value;
        }

        @Override
        Object array() {
            return values;
        }

        @Override
        Node<?> typedNode() {
            return Nodes.node(values);
        }

        @Override
        void gather(int from, Object dense, int at, int end) {
            for (int i = from, next = at; next < end; next += places.taken[i++] ? 1 : 0) {
                ((Object[]) dense)[next] = values[i];
            }
        }
    }
}
