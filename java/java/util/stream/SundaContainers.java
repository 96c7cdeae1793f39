package java.util.stream;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.DoubleSummaryStatistics;
import java.util.IntSummaryStatistics;
import java.util.LongSummaryStatistics;
import java.util.function.BiConsumer;
import java.util.function.ObjDoubleConsumer;
import java.util.function.ObjIntConsumer;
import java.util.function.ObjLongConsumer;
import java.util.function.Supplier;
import sunda.runtime.Fields;
import sunda.runtime.Item;
import sunda.runtime.Work;

/**
 * The output for a {@code collect} with the program's own accumulator. Each item runs that on its leaf's container, in the heap. So the
 * compiler's analysis of dependences decides, as for any store, whether the items of a leaf can run at once.
 */
final class SundaContainers implements SundaOutput, SundaExpansion.OfAnyShape {
    private final Object accumulator;
    private Object[] containers;
    private long[] starts;

    SundaContainers(TerminalOp<Object, ?> op) {
        accumulator = Fields.reference(op, "val$accumulator");
    }

    static boolean hasOwnAccumulator(TerminalOp<Object, ?> op) {
        Object accumulator = Fields.has(op.getClass(), "val$accumulator") ? Fields.reference(op, "val$accumulator") : null;
        return accumulator != null && accumulator.getClass().getClassLoader() != null;
    }

    /** Whether its container is made of numbers. The one that this asks for goes to a leaf, so the program sees no extra call. */
    static boolean collectsNumbers(TerminalOp<Object, ?> op) {
        String field = SundaOps.kindOf(op) == SundaOps.Kind.COLLECT ? "val$supplier" : "val$seedFactory";
        Supplier<?> supplier = Fields.reference(op, field);
        Object container = supplier.get();
        Fields.setReference(op, field, new Supplier<>() {
            private boolean isTaken;

            @Override
            public Object get() {
                synchronized (this) {
                    if (!isTaken) {
                        isTaken = true;
                        return container;
                    }
                }
                return supplier.get();
            }
        });
        return container != null && holdsNumbers(container.getClass());
    }

    private static boolean holdsNumbers(Class<?> type) {
        if (type.getClassLoader() == null) {
            return isNumbers(type) || type == IntSummaryStatistics.class || type == LongSummaryStatistics.class
                    || type == DoubleSummaryStatistics.class || type == Object.class || type == Record.class;
        }
        try {
            for (Field field : type.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers()) && !field.isSynthetic() && !isNumbers(field.getType())) {
                    return false;
                }
            }
        } catch (LinkageError absentFieldType) {
            return false;
        }
        return !type.isArray() && holdsNumbers(type.getSuperclass());
    }

    private static boolean isNumbers(Class<?> type) {
        return type.isPrimitive() || type.isArray() && isNumbers(type.getComponentType());
    }

    @Override
    public void begin(SundaTerminal terminal) {
        containers = new Object[terminal.leaves.count()];
        starts = new long[containers.length];
        for (int k = 0; k < containers.length; k++) {
            containers[k] = SundaFold.boxOf(terminal.sinkOf(terminal.leaves.get(k))).state;
            starts[k] = terminal.leaves.get(k).start;
        }
    }

    @Override
    public Work work(SundaTerminal terminal, long from, long to) {
        return new SundaWork(Work.Output.DIRECT, terminal, 0, terminal.source.size, this);
    }

    private Object container() {
        long item = Item.index();
        int leaf = 0;
        for (int left = starts.length; left > 1; left -= left / 2) {
            leaf += starts[leaf + left / 2] <= item ? left / 2 : 0;
        }
        return containers[leaf];
    }

    @Override
    @SuppressWarnings("unchecked")
    public void accept(Object element) {
        ((BiConsumer<Object, Object>) accumulator).accept(container(), element);
    }

    @Override
    @SuppressWarnings("unchecked")
    public void accept(int value) {
        ((ObjIntConsumer<Object>) accumulator).accept(container(), value);
    }

    @Override
    @SuppressWarnings("unchecked")
    public void accept(long value) {
        ((ObjLongConsumer<Object>) accumulator).accept(container(), value);
    }

    @Override
    @SuppressWarnings("unchecked")
    public void accept(double value) {
        ((ObjDoubleConsumer<Object>) accumulator).accept(container(), value);
    }
}
