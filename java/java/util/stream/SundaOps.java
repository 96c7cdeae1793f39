package java.util.stream;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.DoubleBinaryOperator;
import java.util.function.IntBinaryOperator;
import java.util.function.LongBinaryOperator;
import java.util.function.Supplier;
import sunda.runtime.Fields;
import sunda.runtime.Operator;

/** Recognises the JDK's terminal operations. Most are anonymous classes, known by the variables that they capture. */
final class SundaOps {
    enum Kind { FOR_EACH, COUNT, MATCH, FIND, REDUCE, REDUCE_FROM_SEED, COLLECT, OTHER_REDUCE }

    /** The JVM makes so many objects from a device's records in a few milliseconds. */
    private static final long FEW_VALUES = 1 << 16;

    private static final ClassValue<Kind> KINDS = new ClassValue<>() {
        @Override
        protected Kind computeValue(Class<?> type) {
            Class<?> host = type.getNestHost();
            if (host == ForEachOps.class) {
                return Kind.FOR_EACH;
            } else if (host == MatchOps.class) {
                return Kind.MATCH;
            } else if (host == FindOps.class) {
                return Kind.FIND;
            } else if (host != ReduceOps.class) {
                return null;
            } else if (Fields.has(type, "val$operator")) {
                return Kind.REDUCE;
            } else if (Fields.has(type, "val$seed")) {
                return Kind.REDUCE_FROM_SEED;
            } else if (Fields.has(type, "val$supplier")) {
                return Kind.COLLECT;
            }
            return type.getDeclaredFields().length == 0 ? Kind.COUNT : Kind.OTHER_REDUCE;
        }
    };

    private SundaOps() {
    }

    /** Null for an operation that is none of these. */
    static Kind kindOf(TerminalOp<?, ?> op) {
        return KINDS.get(op.getClass());
    }

    /** Whether this is {@code forEach}, which unlike {@code forEachOrdered} may take values in any order and number. */
    static boolean isUnorderedForEach(TerminalOp<?, ?> op) {
        return op instanceof ForEachOps.ForEachOp && op.getOpFlags() != 0;
    }

    /** What a match returns when an item decides it. */
    static boolean resultOfShortCircuit(TerminalOp<?, ?> match) {
        return Fields.booleanOf(Fields.reference(match, "matchKind"), "shortCircuitResult");
    }

    /** Whether the stock operation, having returned this, ran every item. */
    static boolean ranAllItems(TerminalOp<?, ?> op, Object result) {
        Kind kind = kindOf(op);
        if (kind == Kind.MATCH) {
            return !result.equals(resultOfShortCircuit(op));
        }
        return kind != Kind.FIND || result == Optional.empty() || result == OptionalInt.empty() || result == OptionalLong.empty()
                || result == OptionalDouble.empty();
    }

    /** Whether this is a lambda of the stream library that captures nothing, so that no program can see it being called. */
    static boolean isPlainLambda(Object function) {
        Class<?> type = function.getClass();
        return isOfLibrary(function) && type.isHidden() && !Fields.has(type, "arg$1");
    }

    static boolean isOfLibrary(Object function) {
        return function.getClass().getClassLoader() == null && function.getClass().getPackageName().equals("java.util.stream");
    }

    /** Whether a device can do any of the operation's own work, beyond that of the stages. */
    static boolean endsOnDevice(TerminalOp<Object, ?> op, SundaStages stages) {
        return isUnorderedForEach(op) || onDevice(op, stages, Long.MAX_VALUE) != null || SundaCollector.of(op, stages) != null
                || SundaContainers.hasOwnAccumulator(op) && SundaContainers.collectsNumbers(op);
    }

    private static SundaOutput output(TerminalOp<Object, ?> op, SundaStages stages, long items) {
        SundaOutput output = onDevice(op, stages, items);
        output = output != null ? output : SundaCollector.of(op, stages);
        if (output != null) {
            return output;
        } else if (isUnorderedForEach(op)) {
            return new SundaTerminals.Direct((Sink<?>) op);
        }
        // Where the stages have the work, it must not wait for an accumulator that takes its values in order.
        return SundaContainers.hasOwnAccumulator(op) && !stages.haveFunction()
                ? new SundaContainers(op)
                : SundaBuffer.of(op.inputShape(), stages, inspectsValues(op) ? op : null);
    }

    @SuppressWarnings("unchecked")
    static SundaTerminal terminal(TerminalOp<Object, ?> op, AbstractPipeline<?, Object, ?> last, SundaStages stages, SundaOrigin origin) {
        SundaOutput output = output(op, stages, origin.source.size);
        if (isUnorderedForEach(op)) {
            return new SundaTerminals.ForEach(origin, last, output, (Sink<Object>) op);
        }
        return switch (kindOf(op)) {
            case FOR_EACH -> new SundaTerminals.ForEachOrdered(origin, last, output, (Sink<Object>) op);
            case MATCH, FIND -> new SundaTerminals.ShortCircuit(origin, last, output, op);
            default -> new SundaTerminals.Reduce<>(origin, last, output, op);
        };
    }

    /** As {@link SundaStreams#outputOfLeaves}. */
    static SundaOutput outputOfLeaves(TerminalOp<Object, ?> op, SundaStages stages) {
        Kind kind = kindOf(op);
        if (isUnorderedForEach(op)) {
            return new SundaTerminals.Direct((Sink<?>) op);
        } else if (kind == Kind.MATCH || kind == Kind.FIND || stages.multiplies) {
            return null;
        }
        SundaOutput output = onDevice(op, stages, Long.MAX_VALUE);
        output = output != null ? output : SundaCollector.ofNumbers(op, stages);
        return output != null || inspectsValues(op) ? output : SundaBuffer.of(op.inputShape(), stages, null);
    }

    /** For reductions and searches. Null if the JVM has to do all of the operation. */
    private static SundaOutput onDevice(TerminalOp<Object, ?> op, SundaStages stages, long items) {
        SundaOutput output = switch (kindOf(op)) {
            case COUNT -> new SundaFold.Count();
            case MATCH, FIND -> new SundaSearch.First(op);
            case REDUCE -> reduction(op, stages);
            case REDUCE_FROM_SEED -> boxedReduction(op, stages);
            case COLLECT -> SundaCollect.of(op);
            case FOR_EACH, OTHER_REDUCE -> null;
        };
        // What peek does is most likely an effect, which a search may not have.
        output = output != null || stages.peeks ? output : selection(op, items < FEW_VALUES && stages.maps && stages.haveFunction());
        return output instanceof SundaFold fold ? fold.after(stages) : output;
    }

    private static SundaOutput reduction(TerminalOp<Object, ?> op, SundaStages stages) {
        Object function = Fields.reference(op, "val$operator");
        Operator operator = op.inputShape() == StreamShape.REFERENCE ? null : Operator.of(function);
        if (operator == null || !operator.isPlain || !operator.mayRegroup()) {
            return null;
        }
        return switch (op.inputShape()) {
            case INT_VALUE -> new SundaFold.IntReduction((IntBinaryOperator) function);
            case LONG_VALUE -> new SundaFold.LongReduction((LongBinaryOperator) function);
            default -> new SundaFold.DoubleReduction((DoubleBinaryOperator) function);
        };
    }

    private static SundaOutput selection(TerminalOp<Object, ?> op, boolean buffersWell) {
        if (kindOf(op) == Kind.REDUCE) {
            boolean hasSeed = Fields.has(op.getClass(), "val$identity");
            return SundaSelection.of(Fields.reference(op, "val$operator"), op.inputShape(), hasSeed, buffersWell);
        } else if (kindOf(op) != Kind.REDUCE_FROM_SEED) {
            return null;
        }
        Object reducer = Fields.reference(op, "val$reducer");
        return reducer == Fields.reference(op, "val$combiner") ? SundaSelection.of(reducer, op.inputShape(), true, buffersWell) : null;
    }

    private static SundaOutput boxedReduction(TerminalOp<Object, ?> op, SundaStages stages) {
        Object seed = Fields.reference(op, "val$seed");
        Operator reducer = seed instanceof Number ? Operator.of(Fields.reference(op, "val$reducer")) : null;
        Operator combiner = reducer != null ? Operator.of(Fields.reference(op, "val$combiner")) : null;
        if (combiner == null || !combiner.isPlain || !combiner.hasOperationOf(reducer) || seed.getClass() != combiner.type) {
            return null;
        }
        if (seed instanceof BigDecimal decimal) {
            return SundaDecimals.of(op, decimal, stages);
        } else if (combiner.mayRegroup()) {
            return new SundaFold.BoxedReduction(op, combiner);
        }
        return stages.multiplies ? null : new SundaTerms(op, combiner, stages.filters);
    }

    /** Otherwise it puts the values into its result unseen, or does a few steps of the JDK's own arithmetic with them. */
    private static boolean inspectsValues(TerminalOp<Object, ?> op) {
        Kind kind = kindOf(op);
        boolean takesObjects = op.inputShape() == StreamShape.REFERENCE;
        if (kind == Kind.REDUCE) {
            Operator operator = Operator.of(Fields.reference(op, "val$operator"));
            return operator == null || !operator.isPlain || takesObjects;
        }
        if (kind != Kind.COLLECT || !isPlainLambda(Fields.reference(op, "val$supplier"))
                || !isPlainLambda(Fields.reference(op, "val$accumulator"))) {
            return true;
        }
        return takesObjects && !(Fields.<Supplier<?>>reference(op, "val$supplier").get() instanceof ArrayList);
    }
}
