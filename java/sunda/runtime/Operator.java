package sunda.runtime;

import java.math.BigDecimal;

/** A reduction's function of the form {@code (left, right) -> left OP g(right)}, as native/bytecode/reduction_operator.h finds it. */
public final class Operator {
    /** Whether floating sums and products may be grouped otherwise than the stock stream groups them. */
    public static final boolean REGROUPS_DOUBLES = !exactMath();

    private static final ClassValue<Operator> FORMS = new ClassValue<>() {
        @Override
        protected Operator computeValue(Class<?> function) {
            long[] found = read(function);
            return found == null ? null : new Operator(found);
        }
    };

    /** {@code Integer}, {@code Long} or {@code Double}, whether or not the function takes boxes; or {@code BigDecimal}. */
    public final Class<?> type;
    /** It is {@code left OP right} and does nothing else. */
    public final boolean isPlain;
    private final Kind kind;

    private Operator(long[] found) {
        kind = Kind.values()[(int) found[0]];
        type = kind == Kind.ADD_DECIMALS ? BigDecimal.class : found[1] == 'I' ? Integer.class : found[1] == 'J' ? Long.class : Double.class;
        isPlain = found[2] != 0;
    }

    /** Null if the function has another form. */
    public static Operator of(Object function) {
        return FORMS.get(function.getClass());
    }

    public boolean mayRegroup() {
        return type != Double.class || kind == Kind.MIN || kind == Kind.MAX || REGROUPS_DOUBLES;
    }

    public boolean addsIntegers() {
        return isPlain && kind == Kind.ADD && type != Double.class;
    }

    public boolean hasOperationOf(Operator other) {
        return kind == other.kind && type == other.type;
    }

    /** The left operand with which the function gives {@code g(right)}. */
    public Object neutral() {
        if (type == Double.class) {
            return switch (kind) {
                case MULTIPLY -> 1.0;
                case MIN -> Double.POSITIVE_INFINITY;
                case MAX -> Double.NEGATIVE_INFINITY;
                default -> -0.0;
            };
        }
        long greatest = type == Integer.class ? Integer.MAX_VALUE : Long.MAX_VALUE;
        long value = switch (kind) {
            case MULTIPLY -> 1;
            case AND -> -1;
            case MIN -> greatest;
            case MAX -> ~greatest;
            default -> 0;
        };
        return type == Integer.class ? (Object) (int) value : (Object) value;
    }

    /** The value of an Integer or a Long, or the bits of a Double. */
    public static long wordOf(Object box) {
        return box instanceof Double value ? Double.doubleToRawLongBits(value) : ((Number) box).longValue();
    }

    public Object box(long word) {
        if (type == Integer.class) {
            return (int) word;
        }
        return type == Long.class ? (Object) word : (Object) Double.longBitsToDouble(word);
    }

    /** For integers. Of an int's result only the low half counts. */
    public long apply(long left, long right) {
        return switch (kind) {
            case MULTIPLY -> left * right;
            case AND -> left & right;
            case OR -> left | right;
            case XOR -> left ^ right;
            case MIN -> Math.min(left, right);
            case MAX -> Math.max(left, right);
            default -> left + right;
        };
    }

    /** The kind, the type's descriptor and whether it is plain; or null. */
    private static native long[] read(Class<?> function);

    private static native boolean exactMath();

    private enum Kind { ADD, MULTIPLY, AND, OR, XOR, MIN, MAX, ADD_DECIMALS }
}
