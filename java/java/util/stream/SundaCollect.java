package java.util.stream;

import java.util.DoubleSummaryStatistics;
import java.util.IntSummaryStatistics;
import java.util.LongSummaryStatistics;
import java.util.function.BiConsumer;
import java.util.function.BinaryOperator;
import java.util.function.ObjDoubleConsumer;
import java.util.function.ObjIntConsumer;
import java.util.function.ObjLongConsumer;
import java.util.function.Supplier;
import sunda.runtime.Fields;
import sunda.runtime.Operator;

/**
 * A {@code collect} into one of the JDK's small numeric containers: sums, averages, counts and statistics. Each item fills
 * a container of its own, which costs nothing on a device, with the JDK's own accumulator. So collectors such as
 * {@code mapping} and {@code filtering} around these are the JDK's. Containers of doubles show their grouping, and are folded only
 * under -GPUOffloadExactMath.
 */
abstract class SundaCollect extends SundaFold {
    private final Supplier<Object> supplier;
    private final Object accumulator;
    private final BinaryOperator<Object> combiner;

    SundaCollect(TerminalOp<Object, ?> op) {
        supplier = Fields.reference(op, "val$supplier");
        accumulator = Fields.reference(op, "val$accumulator");
        combiner = Fields.reference(op, "val$combiner");
    }

    /** Null unless the operation has such a container. */
    static SundaCollect of(TerminalOp<Object, ?> op) {
        Supplier<?> supplier = Fields.reference(op, "val$supplier");
        if (!SundaOps.isPlainLambda(supplier) || !SundaOps.isPlainLambda(Fields.reference(op, "val$combiner"))
                || !SundaOps.isOfLibrary(Fields.reference(op, "val$accumulator"))) {
            return null;
        }
        Object sample = supplier.get();
        if (sample instanceof int[] ints && ints.length == 1) {
            return new OneInt(op);
        } else if (sample instanceof long[] longs && longs.length <= 2) {
            return longs.length == 1 ? new OneLong(op) : new TwoLongs(op);
        } else if (sample instanceof IntSummaryStatistics) {
            return new IntStatistics(op);
        } else if (sample instanceof LongSummaryStatistics) {
            return new LongStatistics(op);
        } else if (!Operator.REGROUPS_DOUBLES) {
            return null;
        } else if (sample instanceof double[] doubles && (doubles.length == 3 || doubles.length == 4)) {
            return doubles.length == 3 ? new ThreeDoubles(op) : new FourDoubles(op);
        }
        return sample instanceof DoubleSummaryStatistics ? new DoubleStatistics(op) : null;
    }

    abstract long[] words(Object container);

    abstract Object container(long[] words);

    @Override
    @SuppressWarnings("unchecked")
    final long[] wordsFor(Object element) {
        Object container = supplier.get();
        ((BiConsumer<Object, Object>) accumulator).accept(container, element);
        return words(container);
    }

    @Override
    @SuppressWarnings("unchecked")
    final long[] wordsFor(int value) {
        Object container = supplier.get();
        ((ObjIntConsumer<Object>) accumulator).accept(container, value);
        return words(container);
    }

    @Override
    @SuppressWarnings("unchecked")
    final long[] wordsFor(long value) {
        Object container = supplier.get();
        ((ObjLongConsumer<Object>) accumulator).accept(container, value);
        return words(container);
    }

    @Override
    @SuppressWarnings("unchecked")
    final long[] wordsFor(double value) {
        Object container = supplier.get();
        ((ObjDoubleConsumer<Object>) accumulator).accept(container, value);
        return words(container);
    }

    @Override
    long[] combine(long[] left, long[] right) {
        return words(combiner.apply(container(left), container(right)));
    }

    @Override
    final void addTo(Sink<Object> leafSink, long[] words) {
        boxOf(leafSink).state = combiner.apply(boxOf(leafSink).state, container(words));
    }

    private static final class OneInt extends SundaCollect {
        OneInt(TerminalOp<Object, ?> op) {
            super(op);
        }

        @Override
        long[] words(Object container) {
            return new long[] {((int[]) container)[0]};
        }

        @Override
        Object container(long[] words) {
            return new int[] {(int) words[0]};
        }
    }

    private static final class OneLong extends SundaCollect {
        OneLong(TerminalOp<Object, ?> op) {
            super(op);
        }

        @Override
        long[] words(Object container) {
            return new long[] {((long[]) container)[0]};
        }

        @Override
        Object container(long[] words) {
            return new long[] {words[0]};
        }
    }

    private static final class TwoLongs extends SundaCollect {
        TwoLongs(TerminalOp<Object, ?> op) {
            super(op);
        }

        @Override
        int width() {
            return 2;
        }

        @Override
        long[] words(Object container) {
            long[] longs = (long[]) container;
            return new long[] {longs[0], longs[1]};
        }

        @Override
        Object container(long[] words) {
            return new long[] {words[0], words[1]};
        }
    }

    private static final class ThreeDoubles extends SundaCollect {
        ThreeDoubles(TerminalOp<Object, ?> op) {
            super(op);
        }

        @Override
        int width() {
            return 3;
        }

        @Override
        long[] words(Object container) {
            double[] doubles = (double[]) container;
            return new long[] {bits(doubles[0]), bits(doubles[1]), bits(doubles[2])};
        }

        @Override
        Object container(long[] words) {
            return new double[] {real(words[0]), real(words[1]), real(words[2])};
        }
    }

    private static final class FourDoubles extends SundaCollect {
        FourDoubles(TerminalOp<Object, ?> op) {
            super(op);
        }

        @Override
        int width() {
            return 4;
        }

        @Override
        long[] words(Object container) {
            double[] doubles = (double[]) container;
            return new long[] {bits(doubles[0]), bits(doubles[1]), bits(doubles[2]), bits(doubles[3])};
        }

        @Override
        Object container(long[] words) {
            return new double[] {real(words[0]), real(words[1]), real(words[2]), real(words[3])};
        }
    }

    /** The statistics' constructors check their arguments with streams and messages, so the words are combined as they are. */
    private abstract static class IntegerStatistics extends SundaCollect {
        IntegerStatistics(TerminalOp<Object, ?> op) {
            super(op);
        }

        @Override
        int width() {
            return 4;
        }

        @Override
        final long[] combine(long[] left, long[] right) {
            return new long[] {left[0] + right[0], Math.min(left[1], right[1]), Math.max(left[2], right[2]), left[3] + right[3]};
        }
    }

    private static final class IntStatistics extends IntegerStatistics {
        IntStatistics(TerminalOp<Object, ?> op) {
            super(op);
        }

        @Override
        long[] words(Object container) {
            IntSummaryStatistics statistics = (IntSummaryStatistics) container;
            return new long[] {statistics.getCount(), statistics.getMin(), statistics.getMax(), statistics.getSum()};
        }

        @Override
        Object container(long[] words) {
            return new IntSummaryStatistics(words[0], (int) words[1], (int) words[2], words[3]);
        }
    }

    private static final class LongStatistics extends IntegerStatistics {
        LongStatistics(TerminalOp<Object, ?> op) {
            super(op);
        }

        @Override
        long[] words(Object container) {
            LongSummaryStatistics statistics = (LongSummaryStatistics) container;
            return new long[] {statistics.getCount(), statistics.getMin(), statistics.getMax(), statistics.getSum()};
        }

        @Override
        Object container(long[] words) {
            return new LongSummaryStatistics(words[0], words[1], words[2], words[3]);
        }
    }

    private static final class DoubleStatistics extends SundaCollect {
        private static final String[] FIELDS = {"count", "min", "max", "sum", "sumCompensation", "simpleSum"};

        DoubleStatistics(TerminalOp<Object, ?> op) {
            super(op);
        }

        @Override
        int width() {
            return 6;
        }

        @Override
        long[] words(Object container) {
            DoubleSummaryStatistics statistics = (DoubleSummaryStatistics) container;
            long sum = bits(statistics.getSum());
            return new long[] {statistics.getCount(), bits(statistics.getMin()), bits(statistics.getMax()), sum, 0, sum};
        }

        @Override
        long[] combine(long[] left, long[] right) {
            double[] sum = {real(left[3]), real(left[4])};
            Collectors.sumWithCompensation(sum, real(right[3]));
            Collectors.sumWithCompensation(sum, -real(right[4]));
            double min = Math.min(real(left[1]), real(right[1]));
            double max = Math.max(real(left[2]), real(right[2]));
            return new long[] {left[0] + right[0], bits(min), bits(max), bits(sum[0]), bits(sum[1]), bits(real(left[5]) + real(right[5]))};
        }

        /** The constructor would refuse the NaN that opposite infinities add up to. */
        @Override
        Object container(long[] words) {
            DoubleSummaryStatistics statistics = new DoubleSummaryStatistics();
            for (int i = 0; i < FIELDS.length; i++) {
                Fields.setLong(statistics, FIELDS[i], words[i]);
            }
            return statistics;
        }
    }
}
