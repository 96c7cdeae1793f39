package java.util.stream;

import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.BinaryOperator;
import java.util.function.Supplier;
import sunda.runtime.Call;
import sunda.runtime.Fields;

/** Recognises the JDK's terminal operations. Most are anonymous classes, known by the variables that they capture. */
final class SundaOps {
    enum Kind { FOR_EACH, COUNT, MATCH, FIND, REDUCE, REDUCE_FROM_SEED, COLLECT, OTHER_REDUCE }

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

    /** Whether the stock operation, having returned this, ran every item. */
    static boolean ranAllItems(TerminalOp<?, ?> op, Object result) {
        Kind kind = kindOf(op);
        if (kind == Kind.MATCH) {
            return !result.equals(Fields.booleanOf(Fields.reference(op, "matchKind"), "shortCircuitResult"));
        }
        return kind != Kind.FIND || result == Optional.empty() || result == OptionalInt.empty() || result == OptionalLong.empty()
                || result == OptionalDouble.empty();
    }

    /** The terminal for an operation that a device does itself, or null. Only its running needs a source. */
    static SundaTerminal onDevice(TerminalOp<Object, ?> op, SundaStages stages, SundaSource source) {
        boolean isPrimitive = op.inputShape() != StreamShape.REFERENCE;
        return switch (kindOf(op)) {
            case FOR_EACH -> isUnorderedForEach(op) ? new ForEach((Sink<?>) op) : null;
            case COUNT -> new SundaFold.Count(op);
            case MATCH -> match(op);
            case FIND -> isPrimitive ? new SundaFold.First(op) : null;
            case REDUCE -> isPrimitive ? reduction(op) : selection(op, stages, source);
            case REDUCE_FROM_SEED -> SundaBoxedReduction.of(op);
            case COLLECT -> SundaCollect.of(op);
            case OTHER_REDUCE -> null;
        };
    }

    /** The terminal that leaves the operation itself to the JVM. */
    static SundaTerminal afterDevice(TerminalOp<Object, ?> op, AbstractPipeline<?, Object, ?> last, boolean filters) {
        return switch (kindOf(op)) {
            case FOR_EACH -> new SundaWindows.ForEachOrdered(last, filters, op);
            case FIND -> new SundaWindows.Find(last, filters, op);
            default -> new SundaWindows.Reduce(last, filters, op);
        };
    }

    private static SundaTerminal match(TerminalOp<Object, ?> op) {
        Object kind = Fields.reference(op, "matchKind");
        Object sink = Fields.<Supplier<?>>reference(op, "sinkSupplier").get();
        return new SundaFold.Match(op, Fields.reference(sink, "val$predicate"), Fields.booleanOf(kind, "stopOnPredicateMatches"),
                Fields.booleanOf(kind, "shortCircuitResult"));
    }

    private static SundaTerminal reduction(TerminalOp<Object, ?> op) {
        long[] identity = null;
        if (Fields.has(op.getClass(), "val$identity")) {
            boolean isInt = op.inputShape() == StreamShape.INT_VALUE;
            identity = new long[] {isInt ? Fields.intOf(op, "val$identity") : Fields.longOf(op, "val$identity")};
        }
        return switch (op.inputShape()) {
            case INT_VALUE -> new SundaFold.IntReduction(op, identity, Fields.reference(op, "val$operator"));
            case LONG_VALUE -> new SundaFold.LongReduction(op, identity, Fields.reference(op, "val$operator"));
            default -> new SundaFold.DoubleReduction(op, identity, Fields.reference(op, "val$operator"));
        };
    }

    private static SundaTerminal selection(TerminalOp<Object, ?> op, SundaStages stages, SundaSource source) {
        BinaryOperator<Object> operator = Fields.reference(op, "val$operator");
        return !stages.maps && SundaSelection.selects(operator) ? new SundaSelection(op, (SundaSource.OfObjects) source, operator) : null;
    }

    private static final class ForEach implements SundaTerminal {
        private final Sink<Object> action;

        @SuppressWarnings("unchecked")
        ForEach(Sink<?> action) {
            this.action = (Sink<Object>) action;
        }

        @Override
        public Object run(Call call, PipelineHelper<Object> helper, SundaSource items) {
            call.run(new SundaJob(items, 0, helper, action) {
                @Override
                public long[] runOnJvm(long from, long to) {
                    stages.wrapAndCopyInto(action, source.part(from, to).spliterator());
                    return null;
                }
            });
            return null;
        }
    }
}
