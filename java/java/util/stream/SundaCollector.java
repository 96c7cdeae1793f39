package java.util.stream;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.function.ToIntFunction;
import sunda.runtime.Fields;
import sunda.runtime.Operator;
import sunda.runtime.Tally;

/**
 * The output for the JDK's collectors that hold functions or keys. It takes their nested accumulators apart into {@link SundaStep}s. A
 * device runs the functions and finds the groups, and the JVM fills each leaf's own containers.
 */
final class SundaCollector extends SundaBuffer {
    private enum Kind { GROUPING, PARTITIONING, MAPPING, FILTERING, TO_MAP, TO_MAP_MERGING, REDUCING, TERM, OTHER }

    private static final ClassValue<Kind> KINDS = new ClassValue<>() {
        @Override
        protected Kind computeValue(Class<?> type) {
            if (!type.isHidden() || type.getNestHost() != Collectors.class) {
                return Kind.OTHER;
            }
            List<String> captured = new ArrayList<>();
            for (Field field : type.getDeclaredFields()) {
                captured.add(field.getType().getSimpleName());
            }
            captured.sort(null);
            return switch (String.join(" ", captured)) {
                case "BiConsumer Function Supplier" -> Kind.GROUPING;
                case "BiConsumer Function" -> isOf(Collectors.mapping(null, Collectors.toList()), type) ? Kind.MAPPING : Kind.OTHER;
                case "BiConsumer Predicate" -> isOf(Collectors.filtering(null, Collectors.toList()), type) ? Kind.FILTERING
                        : isOf(Collectors.partitioningBy(null), type) ? Kind.PARTITIONING : Kind.OTHER;
                case "Function Function" -> Kind.TO_MAP;
                case "BinaryOperator Function Function" -> Kind.TO_MAP_MERGING;
                case "BinaryOperator Function" -> Kind.REDUCING;
                case "ToIntFunction", "ToLongFunction", "ToDoubleFunction" -> Kind.TERM;
                default -> Kind.OTHER;
            };
        }

        private boolean isOf(Collector<?, ?, ?> specimen, Class<?> type) {
            return specimen.accumulator().getClass() == type;
        }
    };

    private final BiConsumer<Object, Object> accumulator;
    /** Null for a concurrent collector. */
    private final Supplier<?> supplier;
    /** Null unless all leaves share one container. */
    private final Object shared;
    private final boolean filters;
    /** Like the innermost container, if that is an integer sum with one step of groups around it. Otherwise null. */
    private final Object sum;
    private final SundaLearning learning;

    private SundaCollector(TerminalOp<?, ?> op, BiConsumer<Object, Object> accumulator, Supplier<?> supplier, Object shared,
            boolean filters) {
        super(keepsOnlyNumbers(accumulator) ? null : op);
        this.accumulator = accumulator;
        this.supplier = supplier;
        this.shared = shared;
        this.filters = filters;
        sum = sumOf(beyondMappings(accumulator), supplier);
        Object classifier = sum == null ? null : Fields.captured(beyondMappings(accumulator), Function.class, 0);
        learning = new SundaLearning(hasKeys(accumulator, supplier), sum != null, classifier);
    }

    /** Null if a device could do nothing of this operation. */
    static SundaCollector of(TerminalOp<Object, ?> op, SundaStages stages) {
        if (stages.multiplies || op.inputShape() != StreamShape.REFERENCE) {
            return null;
        } else if (SundaOps.kindOf(op) == SundaOps.Kind.COLLECT) {
            BiConsumer<Object, Object> accumulator = Fields.reference(op, "val$accumulator");
            Supplier<?> supplier = Fields.reference(op, "val$supplier");
            boolean isKnown = kindOf(accumulator) != Kind.OTHER || setOf(accumulator, supplier) != null;
            return isKnown ? new SundaCollector(op, accumulator, supplier, null, stages.filters) : null;
        }
        // A concurrent collector is a forEach, whose action has captured the accumulator and the container.
        Object action = SundaOps.isUnorderedForEach(op) ? Fields.reference(op, "consumer") : null;
        boolean isOfCollect = action != null && action.getClass().getNestHost() == ReferencePipeline.class;
        BiConsumer<Object, Object> accumulator = isOfCollect ? Fields.captured(action, BiConsumer.class, 0) : null;
        Object container = kindOf(accumulator) != Kind.OTHER ? Fields.captured(action, Object.class, 0) : null;
        return container == null ? null : new SundaCollector(op, accumulator, null, container, stages.filters);
    }

    /** For a pool of one thread: null unless the JVM's part runs none of the program's code. */
    static SundaCollector ofNumbers(TerminalOp<Object, ?> op, SundaStages stages) {
        SundaCollector collector = of(op, stages);
        return collector != null && collector.inspector == null ? collector : null;
    }

    private static Kind kindOf(Object accumulator) {
        return accumulator == null ? Kind.OTHER : KINDS.get(accumulator.getClass());
    }

    private static boolean keepsOnlyNumbers(Object accumulator) {
        Kind kind = kindOf(accumulator);
        boolean passesOn = kind == Kind.MAPPING || kind == Kind.FILTERING || kind == Kind.PARTITIONING;
        return passesOn ? keepsOnlyNumbers(Fields.captured(accumulator, BiConsumer.class, 0)) : kind == Kind.TERM;
    }

    /** Whether {@link #stepOf} makes a {@link SundaKeyedStep}. */
    private static boolean hasKeys(Object accumulator, Supplier<?> containers) {
        return switch (kindOf(accumulator)) {
            case GROUPING, TO_MAP_MERGING -> true;
            case MAPPING, FILTERING -> hasKeys(Fields.captured(accumulator, BiConsumer.class, 0), containers);
            case PARTITIONING -> hasKeys(Fields.captured(accumulator, BiConsumer.class, 0), null);
            case OTHER -> setOf(accumulator, containers) != null;
            default -> false;
        };
    }

    private static Object beyondMappings(Object accumulator) {
        return kindOf(accumulator) == Kind.MAPPING ? beyondMappings(Fields.captured(accumulator, BiConsumer.class, 0)) : accumulator;
    }

    private static Object sumOf(Object accumulator, Supplier<?> supplier) {
        Kind kind = kindOf(accumulator);
        if (kind == Kind.TO_MAP_MERGING) {
            Object merger = Fields.captured(accumulator, BinaryOperator.class, 0);
            Operator operator = merger == null ? null : Operator.of(merger);
            return operator != null && operator.addsIntegers() ? new long[1] : null;
        } else if (kind != Kind.GROUPING && kind != Kind.PARTITIONING
                || kindOf(beyondMappings(Fields.captured(accumulator, BiConsumer.class, 0))) != Kind.TERM) {
            return null;
        }
        Supplier<?> containers = kind == Kind.GROUPING ? Fields.captured(accumulator, Supplier.class, 0) : supplier;
        Object container = containers != null && SundaOps.isOfLibrary(containers) ? containers.get() : null;
        container = container instanceof Map<?, ?> sides ? sides.get(true) : container;
        return SundaTotals.isSum(container) ? container : null;
    }

    /** The container of {@code toSet} or of {@code distinct}; null for any other collector. */
    private static Object setOf(Object accumulator, Supplier<?> supplier) {
        boolean isPlain = supplier != null && accumulator != null && SundaOps.isPlainLambda(supplier)
                && SundaOps.isPlainLambda(accumulator);
        return isPlain && supplier.get() instanceof HashSet<?> set ? set : null;
    }

    @Override
    synchronized SundaRoom roomFor(SundaTerminal terminal, long from, long to) {
        return learning.roomFor(terminal, from, to);
    }

    @Override
    public synchronized void finish() {
        learning.end();
    }

    @Override
    synchronized Contents contents(SundaTerminal terminal, long first, SundaRoom room) {
        SundaTotals totals = null;
        if (sum != null) {
            int groups = room.hasColumns ? 0 : learning.groupCount();
            boolean counts = sum instanceof long[] longs && longs.length > 1;
            totals = new SundaTotals(terminal, first, new Tally(terminal.leaves, first, first + room.length, groups, counts), shared);
        }
        SundaStep.Place place = new SundaStep.Place(terminal.source, first, room, shared != null, totals);
        return new SundaStep.Root(place, filters, shared, stepOf(accumulator, supplier, place, 0));
    }

    /** @param containers what makes the accumulator's containers, or null if that is not known */
    private SundaStep stepOf(BiConsumer<Object, Object> accumulator, Supplier<?> containers, SundaStep.Place place, int depth) {
        Kind kind = kindOf(accumulator);
        if (kind == Kind.OTHER) {
            Object set = setOf(accumulator, containers);
            return set == null ? new SundaStep.Other(place, accumulator)
                    : new SundaKeyedStep.Members(place, learning.keysAt(depth), set instanceof LinkedHashSet);
        }
        BiConsumer<Object, Object> inner = Fields.captured(accumulator, BiConsumer.class, 0);
        Function<Object, Object> function = Fields.captured(accumulator, Function.class, 0);
        Predicate<Object> predicate = Fields.captured(accumulator, Predicate.class, 0);
        BinaryOperator<Object> operator = Fields.captured(accumulator, BinaryOperator.class, 0);
        Supplier<?> groups = Fields.captured(accumulator, Supplier.class, 0);
        SundaStep step = switch (kind) {
            case GROUPING -> new SundaKeyedStep.Grouping(place, learning.keysAt(depth), function, groups, inner,
                    stepOf(inner, groups, place, depth + 1));
            case PARTITIONING -> new SundaStep.Partitioning(place, predicate, stepOf(inner, null, place, depth));
            case MAPPING -> new SundaStep.Mapping(function, stepOf(inner, containers, place, depth));
            case FILTERING -> new SundaStep.Filtering(place, predicate, stepOf(inner, containers, place, depth));
            case TO_MAP -> new SundaStep.UniqueKeys(place, accumulator, function, Fields.captured(accumulator, Function.class, 1));
            case TO_MAP_MERGING -> new SundaKeyedStep.Merging(place, learning.keysAt(depth), function,
                    Fields.captured(accumulator, Function.class, 1), operator);
            case REDUCING -> new SundaStep.Mapping(function, new SundaStep.Other(place, new Reducing(operator)));
            default -> termOf(accumulator, place);
        };
        if (place.totals() != null && step instanceof SundaTotals.Groups summed) {
            place.totals().countFor(summed);
        }
        return step;
    }

    private static SundaStep termOf(BiConsumer<Object, Object> accumulator, SundaStep.Place place) {
        Class<?> type = Fields.typeOf(accumulator, "arg$1");
        Object function = Fields.reference(accumulator, "arg$1");
        if (type == ToIntFunction.class) {
            return new SundaTerm.OfInt(place, accumulator, Fields.reference(accumulator, "arg$1"));
        } else if (type == ToDoubleFunction.class) {
            return new SundaTerm.OfDouble(place, accumulator, Fields.reference(accumulator, "arg$1"));
        }
        return function != null && SundaOps.isPlainLambda(function)
                ? new SundaTerm.Counting(place)
                : new SundaTerm.OfLong(place, accumulator, Fields.reference(accumulator, "arg$1"));
    }

    private record Reducing(BinaryOperator<Object> operator) implements BiConsumer<Object, Object> {
        @Override
        public void accept(Object container, Object value) {
            Object[] box = (Object[]) container;
            box[0] = operator.apply(box[0], value);
        }
    }
}
