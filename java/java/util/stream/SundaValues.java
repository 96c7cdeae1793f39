package java.util.stream;

import sunda.runtime.Item;
import sunda.runtime.Leaf;

/**
 * The values of one item behind {@code flatMap} or {@code mapMulti}, in an array of its own. Where they cannot wait, the item resumes, and
 * gives them straight to its leaf's sink. It is that leaf's turn then.
 */
final class SundaValues implements SundaExpansion.OfAnyShape {
    /** Too long for registers, which an array that grows would have to leave. */
    private static final int FIRST_LENGTH = 20;
    private static final int MOST_VALUES = FIRST_LENGTH << 10;

    private final Lists lists;
    private long[] words;
    private Object[] objects;
    private int count;

    private SundaValues(Lists lists, long[] words, Object[] objects) {
        this.lists = lists;
        this.words = words;
        this.objects = objects;
    }

    @Override
    public void accept(Object element) {
        if (count == MOST_VALUES || lists.areInspected && mayChange(element)) {
            spill().accept(element);
            return;
        }
        if (count == objects.length) {
            Object[] longer = new Object[2 * count];
            for (int k = 0; k < count; k++) longer[k] = objects[k];
            objects = longer;
        }
        objects[count++] = element;
    }

    @Override
    public void accept(int value) {
        accept((long) value);
    }

    @Override
    public void accept(double value) {
        accept(SundaFold.bits(value));
    }

    @Override
    public void accept(long word) {
        if (count == MOST_VALUES) {
            spill();
        }
        if (count == words.length) {
            long[] longer = new long[2 * count];
            for (int k = 0; k < count; k++) longer[k] = words[k];
            words = longer;
        }
        words[count++] = word;
    }

    /** Whether the item could change the object after it has handed it on, as a reused buffer. Only the compiler can tell. */
    private static boolean mayChange(Object value) {
        return true;
    }

    /** Delivers what has been gathered, and returns the sink that took it. The compiler leaves this to the JVM. */
    private Sink<Object> spill() {
        Leaf leaf = lists.terminal.leaves.containing(lists.first + Item.index());
        // An item with effects is finished even after an earlier one has thrown.
        Sink<Object> sink = lists.terminal.leaves.needs(leaf) ? lists.terminal.sinkOf(leaf) : new Discarding();
        int values = count;
        count = 0;
        lists.deliver(words != null ? words : objects, values, sink);
        return sink;
    }

    static final class Output extends SundaBuffer {
        private final StreamShape shape;
        private final SundaStages stages;

        Output(StreamShape shape, SundaStages stages, TerminalOp<?, ?> inspector) {
            super(inspector);
            this.shape = shape;
            this.stages = stages;
        }

        @Override
        boolean holdsObjects() {
            return true;
        }

        @Override
        Contents contents(SundaTerminal terminal, long first, SundaRoom room) {
            return shape == StreamShape.REFERENCE ? new OfObjects(this, terminal, first, room) : new OfWords(this, terminal, first, room);
        }
    }

    private abstract static class Lists extends SundaExpansion implements SundaBuffer.Contents {
        final SundaTerminal terminal;
        final long first;
        final boolean areInspected;
        private final StreamShape shape;
        /** Null for an item without values. */
        private final Object[] arrays;
        private final int[] counts;

        Lists(Output output, SundaTerminal terminal, long first, SundaRoom room) {
            super(output.stages, false);
            this.terminal = terminal;
            this.first = first;
            areInspected = output.inspectsObjects();
            shape = output.shape;
            arrays = room.column(Object[].class);
            counts = room.column(int[].class);
        }

        @Override
        public final Sink<?> sink() {
            return this;
        }

        @Override
        final void close(Sink<Object> own, boolean hasEnded) {
            SundaValues values = (SundaValues) own;
            if (!hasEnded) {
                values.spill();
            } else if (values.count > 0) {
                int place = (int) Item.index();
                counts[place] = values.count;
                arrays[place] = values.words != null ? values.words : values.objects;
            }
        }

        @Override
        public final void deliver(int from, int to, Sink<Object> leafSink) {
            for (int place = from; place < to; place++) {
                Object array = arrays[place];
                if (array != null) {
                    arrays[place] = null;
                    deliver(array, counts[place], leafSink);
                }
            }
        }

        final void deliver(Object array, int count, Sink<Object> sink) {
            for (int k = 0; k < count; k++) {
                if (shape == StreamShape.REFERENCE) {
                    sink.accept(((Object[]) array)[k]);
                } else if (shape == StreamShape.INT_VALUE) {
                    sink.accept((int) ((long[]) array)[k]);
                } else if (shape == StreamShape.LONG_VALUE) {
                    sink.accept(((long[]) array)[k]);
                } else {
                    sink.accept(SundaFold.real(((long[]) array)[k]));
                }
            }
        }
    }

    private static final class OfWords extends Lists {
        OfWords(Output output, SundaTerminal terminal, long first, SundaRoom room) {
            super(output, terminal, first, room);
        }

        @Override
        Sink<Object> open() {
            return new SundaValues(this, new long[FIRST_LENGTH], null);
        }
    }

    private static final class OfObjects extends Lists {
        OfObjects(Output output, SundaTerminal terminal, long first, SundaRoom room) {
            super(output, terminal, first, room);
        }

        @Override
        Sink<Object> open() {
            return new SundaValues(this, null, new Object[FIRST_LENGTH]);
        }
    }

    private static final class Discarding implements SundaExpansion.OfAnyShape {
        @Override
        public void accept(Object element) {
        }

        @Override
        public void accept(int value) {
        }

        @Override
        public void accept(long value) {
        }

        @Override
        public void accept(double value) {
        }
    }
}
