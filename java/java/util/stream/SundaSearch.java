package java.util.stream;

import java.util.function.Supplier;
import sunda.runtime.Fields;
import sunda.runtime.Item;
import sunda.runtime.Work;

/**
 * The output for a terminal operation whose result is one item's. A device only finds that item, and the JVM runs it again into the
 * stock sink. Nothing shows that, since the items have no effect.
 */
abstract class SundaSearch extends SundaFold {
    @Override
    final void addTo(Sink<Object> leafSink, long[] words) {
        throw new UnsupportedOperationException("the JVM runs the item that was found");
    }

    /** The first item for which the stock sink of a match or a find asks to cancel. */
    static final class First extends SundaSearch {
        private final Supplier<Sink<Object>> sinks;

        First(TerminalOp<Object, ?> op) {
            sinks = Fields.reference(op, "sinkSupplier");
        }

        @Override
        Work.Output kind() {
            return Work.Output.SEARCH;
        }

        @Override
        public void accept(Object element) {
            Sink<Object> sink = sinks.get();
            sink.accept(element);
            report(sink);
        }

        @Override
        public void accept(int value) {
            Sink<Object> sink = sinks.get();
            sink.accept(value);
            report(sink);
        }

        @Override
        public void accept(long value) {
            Sink<Object> sink = sinks.get();
            sink.accept(value);
            report(sink);
        }

        @Override
        public void accept(double value) {
            Sink<Object> sink = sinks.get();
            sink.accept(value);
            report(sink);
        }

        /** JDK 17's flatMap stops early only once it has been asked whether to. */
        @Override
        SundaExpansion expansion(SundaStages stages) {
            return new SundaExpansion(stages, true) {
                @Override
                Sink<Object> open() {
                    return sinks.get();
                }

                @Override
                void prepare(Sink<Object> chain) {
                    chain.cancellationRequested();
                }

                @Override
                void close(Sink<Object> own, boolean hasEnded) {
                    if (hasEnded) {
                        report(own);
                    }
                }
            };
        }

        private static void report(Sink<Object> sink) {
            if (sink.cancellationRequested()) {
                long index = Item.index();
                Item.emit(new long[] {index});
            }
        }

        @Override
        long[] combine(long[] left, long[] right) {
            return new long[] {left[0]};
        }
    }
}
