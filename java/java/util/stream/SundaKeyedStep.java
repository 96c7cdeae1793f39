package java.util.stream;

import java.lang.constant.Constable;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.function.BiConsumer;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.Supplier;
import jdk.internal.misc.Unsafe;
import sunda.runtime.Fields;
import sunda.runtime.Item;
import sunda.runtime.Operator;

/**
 * A step that fills a map or a set. A device looks each key up among the {@link SundaKeys}. The JVM then needs the container's own
 * methods only for a key's first item in a leaf, which keeps their order of insertion and so of iteration.
 */
abstract class SundaKeyedStep extends SundaStep {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long THRESHOLD = UNSAFE.objectFieldOffset(HashMap.class, "threshold");
    private static final int MOST_NOTED = 1 << 16;
    /** What a reader keeps for each key pays only if it has at least this part as many items. */
    private static final int KEYS_FOR_AN_ITEM = 16;

    final SundaKeys.Table table;
    /** Of each item's key in the table. */
    final int[] numbers;
    /** Those that have no number. */
    final SundaColumn keys;
    final boolean isShared;
    final SundaTotals totals;
    private final SundaKeys known;
    private final long first;

    SundaKeyedStep(Place place, SundaKeys known) {
        this.known = known;
        table = known.table();
        numbers = place.room().column(int[].class);
        keys = new SundaColumn.OfKeys(place);
        first = place.first();
        isShared = place.isShared();
        totals = place.totals();
    }

    final int find(int group, Object key) {
        return table.find(group, key, first + Item.index());
    }

    /** A HashMap's computeIfAbsent and merge leave it to the next call to grow the table, which shows in the order of iteration. */
    static boolean isDueToGrow(Object map) {
        return map instanceof HashMap<?, ?> hashed && hashed.size() > UNSAFE.getInt(map, THRESHOLD);
    }

    /** Whether the container takes equal keys for the same, and a key that it has already changes nothing in it. */
    private boolean goesByEquality(Object container, Object key) {
        Class<?> type = container.getClass();
        if (!SundaKeys.isValue(key)) {
            return false;
        } else if (type == TreeMap.class) {
            return key instanceof Constable && key.getClass().getClassLoader() == null && ((TreeMap<?, ?>) container).comparator() == null;
        } else if (type == LinkedHashMap.class) {
            return !Fields.booleanOf(container, "accessOrder");
        }
        return type == HashMap.class || type == HashSet.class || type == LinkedHashSet.class || type == EnumMap.class
                || type == ConcurrentHashMap.class && isShared;
    }

    /** The outermost container has taken the key of the item that this thread has resumed. */
    final void noteResumed(Object container, Object key) {
        known.note(goesByEquality(container, key) ? List.of(new SundaKeys.Entry(0, key, first + Item.index())) : List.of(), 1);
    }

    abstract class KeyReader extends Reader {
        /** The keys from this number on are looked up each time. */
        final int kept;
        private final List<SundaKeys.Entry> noted = new ArrayList<>();
        private int misses;

        KeyReader(int items) {
            kept = Math.min(table.size, KEYS_FOR_AN_ITEM * items);
        }

        /** The container has taken a key that had no number. */
        final void note(Object container, int place, int group, Object key) {
            misses++;
            if (group != SundaKeys.UNKNOWN && table.hasRoom() && noted.size() < MOST_NOTED && goesByEquality(container, key)) {
                noted.add(new SundaKeys.Entry(group, key, first + place));
            }
        }

        @Override
        void end() {
            if (misses > 0) {
                known.note(noted, misses);
            }
        }
    }

    /** {@code groupingBy} and {@code groupingByConcurrent}. */
    static final class Grouping extends SundaKeyedStep implements Function<Object, Object>, SundaTotals.Groups {
        private final Function<Object, Object> classifier;
        private final Supplier<?> containers;
        private final BiConsumer<Object, Object> downstream;
        private final SundaStep next;

        /** {@code next} stands for the accumulator {@code downstream}. */
        Grouping(Place place, SundaKeys known, Function<Object, Object> classifier, Supplier<?> containers,
                BiConsumer<Object, Object> downstream, SundaStep next) {
            super(place, known);
            this.classifier = classifier;
            this.containers = containers;
            this.downstream = downstream;
            this.next = next;
        }

        @Override
        void store(Object element, int group) {
            Object key = classifier.apply(element);
            int number = find(group, key);
            if (!SundaTotals.areOn(totals)) {
                numbers[place()] = number;
            } else if (number == SundaKeys.UNKNOWN) {
                spill(key, element);
                return;
            }
            if (key != null) {
                next.store(element, number);
            }
            if (number == SundaKeys.UNKNOWN) {
                keys.store(key);
            }
        }

        /** For a key that has no total. The compiler leaves this to the JVM. */
        private void spill(Object key, Object element) {
            Object map = totals.containerOfItem();
            Object container = groupOf(map, key);
            noteResumed(map, key);
            synchronized (container) {
                downstream.accept(container, element);
            }
        }

        @Override
        public void add(Object map, int number, long sum, int size) {
            Object container = groupOf(map, table.keys[number]);
            synchronized (container) {
                SundaTotals.addTo(container, sum, size);
            }
        }

        @SuppressWarnings("unchecked")
        private Object groupOf(Object map, Object key) {
            Objects.requireNonNull(key, "element cannot be mapped to a null key");
            return ((Map<Object, Object>) map).computeIfAbsent(key, this);
        }

        @Override
        public Object apply(Object newKey) {
            return containers.get();
        }

        @Override
        Reader reader(int items) {
            return new KeyReader(items) {
                private final Reader inner = next.reader(items);
                private final Object[] groups = new Object[kept];

                @Override
                void add(Object map, int place, int group) {
                    int number = numbers[place];
                    Object container = number >= 0 && number < kept ? groups[number] : null;
                    if (container == null || isDueToGrow(map)) {
                        container = lookUp(map, place, group, number);
                    }
                    if (isShared && map instanceof ConcurrentMap) {
                        synchronized (container) {
                            inner.add(container, place, number);
                        }
                    } else {
                        inner.add(container, place, number);
                    }
                }

                private Object lookUp(Object map, int place, int group, int number) {
                    Object key = number == SundaKeys.UNKNOWN ? keys.take(place) : table.keys[number];
                    Object container = groupOf(map, key);
                    if (number == SundaKeys.UNKNOWN && container != null) {
                        note(map, place, group, key);
                    } else if (number >= 0 && number < kept) {
                        groups[number] = container;
                    }
                    return container;
                }

                @Override
                void end() {
                    super.end();
                    inner.end();
                }
            };
        }
    }

    /**
     * {@code toMap} with a function for merging. Keys get numbers only if that is plain arithmetic: any other could remove a key, or keep
     * a value's identity.
     */
    static final class Merging extends SundaKeyedStep implements SundaTotals.Groups {
        private final Function<Object, Object> keyMapper;
        private final Function<Object, Object> valueMapper;
        private final BinaryOperator<Object> merger;
        /** Null unless the merger is plain. */
        private final Operator operator;
        private final Class<?> type;
        private final SundaColumn values;
        /** The values of items whose keys have numbers. */
        private final long[] words;

        Merging(Place place, SundaKeys known, Function<Object, Object> keyMapper, Function<Object, Object> valueMapper,
                BinaryOperator<Object> merger) {
            super(place, known);
            this.keyMapper = keyMapper;
            this.valueMapper = valueMapper;
            this.merger = merger;
            Operator found = merger == null ? null : Operator.of(merger);
            operator = found != null && found.isPlain && found.type != BigDecimal.class ? found : null;
            type = operator == null ? null : operator.type;
            values = new SundaColumn(place);
            words = operator == null ? null : place.room().column(long[].class);
        }

        @Override
        void store(Object element, int group) {
            Object key = keyMapper.apply(element);
            Object value = valueMapper.apply(element);
            int number = type != null && value != null && value.getClass() == type ? find(group, key) : SundaKeys.UNKNOWN;
            if (SundaTotals.areOn(totals) && number == SundaKeys.UNKNOWN) {
                spill(key, value);
            } else if (SundaTotals.areOn(totals)) {
                totals.add(number, Operator.wordOf(value));
            } else if (number == SundaKeys.UNKNOWN) {
                numbers[place()] = number;
                values.store(value);
                keys.store(key);
            } else {
                numbers[place()] = number;
                words[place()] = Operator.wordOf(value);
            }
        }

        /** For a key that has no total. The compiler leaves this to the JVM. */
        @SuppressWarnings("unchecked")
        private void spill(Object key, Object value) {
            Object map = totals.containerOfItem();
            ((Map<Object, Object>) map).merge(key, value, merger);
            noteResumed(map, key);
        }

        @Override
        @SuppressWarnings("unchecked")
        public void add(Object map, int number, long word, int size) {
            ((Map<Object, Object>) map).merge(table.keys[number], operator.box(word), merger);
        }

        @Override
        Reader reader(int items) {
            return operator == null || type == Double.class || isShared ? new OneByOne(0) : new InBulk(items);
        }

        private class OneByOne extends KeyReader {
            OneByOne(int items) {
                super(items);
            }

            @Override
            @SuppressWarnings("unchecked")
            void add(Object map, int place, int group) {
                int number = numbers[place];
                if (number != SundaKeys.UNKNOWN) {
                    Merging.this.add(map, number, words[place], 1);
                    return;
                }
                Object key = keys.take(place);
                ((Map<Object, Object>) map).merge(key, values.take(place), merger);
                if (operator != null) {
                    note(map, place, group, key);
                }
            }
        }

        /** Integers may be merged in any order, so all but the first value of a key wait until the end. */
        private final class InBulk extends OneByOne {
            private final Object[] maps = new Object[kept];
            private final boolean[] hasRest = new boolean[kept];
            private final long[] rests = new long[kept];

            InBulk(int items) {
                super(items);
            }

            @Override
            void add(Object map, int place, int group) {
                int number = numbers[place];
                boolean isKept = number >= 0 && number < kept;
                if (isKept && maps[number] != null && !isDueToGrow(map)) {
                    rests[number] = hasRest[number] ? operator.apply(rests[number], words[place]) : words[place];
                    hasRest[number] = true;
                    return;
                }
                super.add(map, place, group);
                if (isKept) {
                    maps[number] = map;
                }
            }

            /** Unlike merge, put does not grow a table for a key that is there. */
            @Override
            @SuppressWarnings("unchecked")
            void end() {
                super.end();
                for (int number = 0; number < kept; number++) {
                    if (hasRest[number]) {
                        Map<Object, Object> map = (Map<Object, Object>) maps[number];
                        map.put(table.keys[number], merger.apply(map.get(table.keys[number]), operator.box(rests[number])));
                    }
                }
            }
        }
    }

    /** {@code toSet} and {@code distinct}. */
    static final class Members extends SundaKeyedStep {
        /** In place of a number, for {@code distinct}. */
        private static final int REPEATED = -2;
        /** Added to the number of an element that is not the table's very object. */
        private static final int STORED = 1 << 30;

        /** Otherwise the larger of two sets is kept, so any leaf's first element may be in the result. */
        private final boolean keepsFirst;

        Members(Place place, SundaKeys known, boolean keepsFirst) {
            super(place, known);
            this.keepsFirst = keepsFirst;
        }

        @Override
        void store(Object element, int group) {
            int number = find(group, element);
            if (number != SundaKeys.UNKNOWN && (keepsFirst || element == table.keys[number])) {
                numbers[place()] = keepsFirst ? REPEATED : number;
            } else {
                numbers[place()] = number == SundaKeys.UNKNOWN ? number : number + STORED;
                keys.store(element);
            }
        }

        @Override
        Reader reader(int items) {
            return new KeyReader(keepsFirst ? 0 : items) {
                private final boolean[] added = new boolean[kept];

                @Override
                @SuppressWarnings("unchecked")
                void add(Object set, int place, int group) {
                    int code = numbers[place];
                    if (code == SundaKeys.UNKNOWN) {
                        Object element = keys.take(place);
                        ((Set<Object>) set).add(element);
                        note(set, place, group, element);
                    } else if (code != REPEATED) {
                        int number = code % STORED;
                        Object element = code >= STORED ? keys.take(place) : table.keys[number];
                        if (number >= kept || !added[number]) ((Set<Object>) set).add(element);
                        if (number < kept) added[number] = true;
                    }
                }
            };
        }
    }
}
