package java.util.stream;

import java.util.Arrays;
import sunda.runtime.Leaf;
import sunda.runtime.Work;

/** An output by which a device stores the items' values, and the JVM gives each leaf's to the terminal operation in order. */
abstract class SundaBuffer implements SundaOutput {
    /** The terminal operation, if it may do anything with the values. Otherwise null. */
    final TerminalOp<?, ?> inspector;

    SundaBuffer(TerminalOp<?, ?> inspector) {
        this.inspector = inspector;
    }

    /** For any terminal operation. */
    static SundaBuffer of(StreamShape shape, SundaStages stages, TerminalOp<?, ?> inspector) {
        return stages.multiplies ? new SundaValues.Output(shape, stages, inspector) : new OfSingleValues(shape, stages, inspector);
    }

    /** What the items from {@code first} on fill. */
    abstract Contents contents(SundaTerminal terminal, long first, SundaRoom room);

    SundaRoom roomFor(SundaTerminal terminal, long from, long to) {
        return SundaRoom.of(terminal, to - from);
    }

    /** Whether objects wait here that the stock stream would have let go. */
    boolean holdsObjects() {
        return inspectsObjects();
    }

    final boolean inspectsObjects() {
        return inspector != null && inspector.inputShape() == StreamShape.REFERENCE;
    }

    @Override
    public final Work work(SundaTerminal terminal, long from, long to) {
        SundaRoom room = roomFor(terminal, from, to);
        return new Storing(terminal, from, room, contents(terminal, from, room));
    }

    @Override
    public final Work sample(SundaTerminal terminal) {
        SundaRoom room = SundaRoom.whole(1);
        return new Storing(terminal, 0, room, contents(terminal, 0, room));
    }

    interface Contents {
        /** The last sink of the items' chain. */
        Sink<?> sink();

        /** Gives a leaf's sink what is at the places [from, to), and leaves those free. */
        void deliver(int from, int to, Sink<Object> leafSink);
    }

    /** At most one value for each item, as it is. */
    private static final class OfSingleValues extends SundaBuffer {
        private final StreamShape shape;
        private final SundaStages stages;

        OfSingleValues(StreamShape shape, SundaStages stages, TerminalOp<?, ?> inspector) {
            super(inspector);
            this.shape = shape;
            this.stages = stages;
        }

        @Override
        Contents contents(SundaTerminal terminal, long first, SundaRoom room) {
            if (!stages.maps && shape == StreamShape.REFERENCE && terminal.source instanceof SundaSource.ObjectArray source) {
                int start = source.start + (int) first;
                return SundaStore.over(Arrays.copyOfRange(source.array, start, start + room.length, Object[].class), room, stages.filters);
            }
            return SundaStore.in(room, shape, stages.filters);
        }
    }

    private final class Storing extends SundaWork {
        private final SundaTerminal terminal;
        private final SundaRoom room;
        private final Contents contents;

        Storing(SundaTerminal terminal, long from, SundaRoom room, Contents contents) {
            super(Output.BUFFER, terminal, from, from + room.length, contents.sink(), inspector);
            this.terminal = terminal;
            this.room = room;
            this.contents = contents;
        }

        @Override
        public void deliver(Leaf leaf, long from, long to) {
            contents.deliver((int) (from - offset), (int) (to - offset), terminal.sinkOf(leaf));
        }

        @Override
        public boolean deliversQuickly() {
            return inspector == null && !holdsObjects();
        }

        @Override
        public long mostObjectBytes() {
            return holdsObjects() ? SundaRoom.MOST_OBJECT_BYTES : Long.MAX_VALUE;
        }

        @Override
        public double shareOfRoom() {
            return room.share;
        }

        @Override
        public void release() {
            room.release();
        }
    }
}
