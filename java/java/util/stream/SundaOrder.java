package java.util.stream;

import java.time.LocalDate;
import java.util.Collections;
import java.util.Comparator;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;
import jdk.internal.misc.Unsafe;
import sunda.runtime.Fields;
import sunda.runtime.KeyComparison;

/**
 * A comparator that the JDK has put together from keys, taken apart. Such an order is total, which the program's own need not be. Kernels
 * inline {@link #addKeys}.
 */
abstract class SundaOrder {
    private static final Class<?> REVERSED = Collections.reverseOrder(String.CASE_INSENSITIVE_ORDER).getClass();
    /** {@link Keys#types} has room for so many. */
    private static final int MOST_KEYS = 7;

    static {
        // A kernel must not meet it uninitialised, or its first items would exit.
        Unsafe.getUnsafe().ensureClassInitialized(KeyComparison.class);
    }

    /** @param mask all ones if the order is reversed, else zero */
    abstract void addKeys(Object element, long mask, Keys keys);

    int keyCount() {
        return 1;
    }

    /** False if it can tell, without the program's code, that this element gets no rank. */
    boolean mayRank(Object element) {
        return true;
    }

    /** Whether a function gives its one key as a primitive. */
    boolean hasPrimitiveKey() {
        return this instanceof ByInt || this instanceof ByLong || this instanceof ByDouble;
    }

    /** Null for any other comparator. */
    static SundaOrder of(Object comparator) {
        SundaOrder order = partsOf(comparator);
        return order != null && order.keyCount() <= MOST_KEYS ? order : null;
    }

    private static SundaOrder partsOf(Object comparator) {
        Class<?> type = comparator.getClass();
        if (comparator == Comparator.naturalOrder() || comparator == Collections.reverseOrder()) {
            return comparator == Comparator.naturalOrder() ? new Natural() : new Reversed(new Natural());
        } else if (type == REVERSED) {
            SundaOrder inner = partsOf(Fields.reference(comparator, "cmp"));
            return inner == null ? null : new Reversed(inner);
        } else if (!type.isHidden() || type.getClassLoader() != null) {
            return null;
        } else if (type.getNestHost() == Map.class) {
            return ofEntries(comparator);
        }
        return type.getNestHost() == Comparator.class ? ofLambda(comparator) : null;
    }

    private static SundaOrder ofLambda(Object comparator) {
        Class<?> captured = Fields.typeOf(comparator, "arg$1");
        if (captured == ToIntFunction.class) {
            return new ByInt(Fields.reference(comparator, "arg$1"));
        } else if (captured == ToLongFunction.class) {
            return new ByLong(Fields.reference(comparator, "arg$1"));
        } else if (captured == ToDoubleFunction.class) {
            return new ByDouble(Fields.reference(comparator, "arg$1"));
        }
        Function<Object, Object> key = Fields.captured(comparator, Function.class, 0);
        Object first = Fields.captured(comparator, Comparator.class, 0);
        SundaOrder inner = first == null ? new Natural() : partsOf(first);
        if (inner == null || key != null) {
            return inner == null ? null : new ByKey(key, inner);
        }
        SundaOrder second = partsOf(Fields.captured(comparator, Comparator.class, 1));
        return second == null ? null : new Then(inner, second);
    }

    private static SundaOrder ofEntries(Object comparator) {
        Class<?> type = comparator.getClass();
        Comparator<Object> ofParts = Fields.captured(comparator, Comparator.class, 0);
        SundaOrder inner = ofParts == null ? new Natural() : partsOf(ofParts);
        Object byKey = ofParts == null ? Map.Entry.<String, String>comparingByKey() : Map.Entry.comparingByKey(ofParts);
        Object byValue = ofParts == null ? Map.Entry.<String, String>comparingByValue() : Map.Entry.comparingByValue(ofParts);
        return inner != null && (type == byKey.getClass() || type == byValue.getClass())
                ? new ByEntry(type == byKey.getClass(), inner)
                : null;
    }

    /** What the keys of one element come to. */
    static final class Keys {
        /** In place of {@link #types}. */
        static final int UNORDERED = -1;
        private static final int TYPE_BITS = 4;
        private static final int INT = 1;
        private static final int LONG = 2;
        private static final int DOUBLE = 3;
        private static final int CHARACTER = 4;
        private static final int BOOLEAN = 5;
        private static final int ENUM = 6;
        private static final int DATE = 7;
        /** Its rank tells only the first characters. */
        private static final int STRING = 8;

        /** Of the first key. A lower rank comes first. */
        long rank;
        /** Of each key. Elements can be compared only if theirs are the same. */
        int types;

        /** Whether elements with these types and the same rank are ties. */
        static boolean isWhole(int types) {
            return types < STRING;
        }

        /** Whether elements with these types can be compared, and their ranks tell how. Enums might be of several classes. */
        static boolean areNumbers(int types) {
            return types > 0 && isWhole(types) && types != ENUM;
        }

        private void add(int type, long keyRank) {
            rank = types == 0 ? keyRank : rank;
            types = types == UNORDERED || type == UNORDERED ? UNORDERED : types << TYPE_BITS | type;
        }
    }

    private static final class Natural extends SundaOrder {
        @Override
        void addKeys(Object key, long mask, Keys keys) {
            if (key instanceof Integer number) {
                keys.add(Keys.INT, number.intValue() ^ mask);
            } else if (key instanceof Long number) {
                keys.add(Keys.LONG, number.longValue() ^ mask);
            } else if (key instanceof Double number) {
                keys.add(Keys.DOUBLE, KeyComparison.rankOf(number.doubleValue()) ^ mask);
            } else if (key instanceof Character letter) {
                keys.add(Keys.CHARACTER, letter.charValue() ^ mask);
            } else if (key instanceof Boolean truth) {
                keys.add(Keys.BOOLEAN, (truth ? 1 : 0) ^ mask);
            } else if (key instanceof String text) {
                keys.add(Keys.STRING, prefixOf(text) ^ mask);
            } else if (key instanceof LocalDate date) {
                keys.add(Keys.DATE, date.toEpochDay() ^ mask);
            } else if (key instanceof Enum<?> constant) {
                keys.add(Keys.ENUM, constant.ordinal() ^ mask);
            } else {
                keys.add(Keys.UNORDERED, 0);
            }
        }

        @Override
        boolean mayRank(Object element) {
            Keys keys = new Keys();
            addKeys(element, 0, keys);
            return keys.types != Keys.UNORDERED;
        }

        /** A byte for each character, until one needs more. */
        private static long prefixOf(String text) {
            long bytes = 0;
            for (int k = 0, letter = 0; k < Long.BYTES; k++) {
                letter = letter == 0xFF ? letter : k < text.length() ? Math.min(text.charAt(k), 0xFF) : 0;
                bytes = bytes << Byte.SIZE | letter;
            }
            return bytes ^ Long.MIN_VALUE;
        }
    }

    private static final class ByInt extends SundaOrder {
        private final ToIntFunction<Object> key;

        ByInt(ToIntFunction<Object> key) {
            this.key = key;
        }

        @Override
        void addKeys(Object element, long mask, Keys keys) {
            keys.add(Keys.INT, key.applyAsInt(element) ^ mask);
        }
    }

    private static final class ByLong extends SundaOrder {
        private final ToLongFunction<Object> key;

        ByLong(ToLongFunction<Object> key) {
            this.key = key;
        }

        @Override
        void addKeys(Object element, long mask, Keys keys) {
            keys.add(Keys.LONG, key.applyAsLong(element) ^ mask);
        }
    }

    private static final class ByDouble extends SundaOrder {
        private final ToDoubleFunction<Object> key;

        ByDouble(ToDoubleFunction<Object> key) {
            this.key = key;
        }

        @Override
        void addKeys(Object element, long mask, Keys keys) {
            keys.add(Keys.DOUBLE, KeyComparison.rankOf(key.applyAsDouble(element)) ^ mask);
        }
    }

    private abstract static class Around extends SundaOrder {
        final SundaOrder inner;

        Around(SundaOrder inner) {
            this.inner = inner;
        }

        @Override
        int keyCount() {
            return inner.keyCount();
        }
    }

    private static final class ByKey extends Around {
        private final Function<Object, Object> key;

        ByKey(Function<Object, Object> key, SundaOrder inner) {
            super(inner);
            this.key = key;
        }

        @Override
        void addKeys(Object element, long mask, Keys keys) {
            inner.addKeys(key.apply(element), mask, keys);
        }
    }

    private static final class ByEntry extends Around {
        private final boolean takesKey;

        ByEntry(boolean takesKey, SundaOrder inner) {
            super(inner);
            this.takesKey = takesKey;
        }

        @Override
        void addKeys(Object element, long mask, Keys keys) {
            Map.Entry<?, ?> entry = (Map.Entry<?, ?>) element;
            inner.addKeys(takesKey ? entry.getKey() : entry.getValue(), mask, keys);
        }
    }

    private static final class Reversed extends Around {
        Reversed(SundaOrder inner) {
            super(inner);
        }

        @Override
        void addKeys(Object element, long mask, Keys keys) {
            inner.addKeys(element, ~mask, keys);
        }

        @Override
        boolean mayRank(Object element) {
            return inner.mayRank(element);
        }
    }

    /** Only the first key gives the rank. A device runs the others to show that the JVM may, as often as it likes. */
    private static final class Then extends Around {
        private final SundaOrder second;

        Then(SundaOrder first, SundaOrder second) {
            super(first);
            this.second = second;
        }

        @Override
        void addKeys(Object element, long mask, Keys keys) {
            inner.addKeys(element, mask, keys);
            second.addKeys(element, mask, keys);
        }

        @Override
        int keyCount() {
            return inner.keyCount() + second.keyCount();
        }
    }
}
