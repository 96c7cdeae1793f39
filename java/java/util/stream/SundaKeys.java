package java.util.stream;

import java.lang.constant.Constable;
import java.time.temporal.TemporalAccessor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The keys that the earlier items of a call have brought to one step of a collector, numbered. An item that finds its key here stores
 * only that number. The result keeps the first of equal keys, and that item cannot find any, so identities are the stock stream's.
 */
final class SundaKeys {
    static final int UNKNOWN = -1;

    private static final int MOST_KEYS = 1 << 18;
    private static final int MOST_PROBES = 8;
    private static final int SLOTS_FOR_A_KEY = 4;
    private static final int GOLDEN_RATIO = 0x9E3779B9;

    private final List<Entry> noted = new ArrayList<>();
    /** Never changed once a kernel may have it. */
    private Table table = new Table(null, 1);
    private long misses;

    /** Whether its class is one whose hashCode and equals look only at what never changes, or nearly always do. */
    static boolean isValue(Object key) {
        return key instanceof Constable || key instanceof Record || key instanceof TemporalAccessor;
    }

    /** An enum may have no identity hash code yet. */
    private static int hashOf(Object key) {
        return key instanceof Enum<?> constant ? constant.ordinal() : key.hashCode();
    }

    /** So many items did not find their keys. These are for {@link #learn}. */
    synchronized void note(List<Entry> entries, int items) {
        noted.addAll(entries.subList(0, Math.min(entries.size(), MOST_KEYS - noted.size())));
        misses += items;
    }

    /** Takes in the keys that were noted. {@code since} is the item from which a new key counts as late. */
    synchronized Lesson learn(long since) {
        int known = table.size;
        table = noted.isEmpty() ? table : new Table(table, table.keys.length);
        long unlearnt = misses;
        int changes = 0;
        int previous = UNKNOWN;
        for (Entry entry : noted) {
            if (table.size == table.keys.length && table.hasRoom()) {
                table = new Table(table, 4 * table.size);
            }
            int number = table.add(entry);
            unlearnt -= number != UNKNOWN ? 1 : 0;
            changes += number != previous ? 1 : 0;
            previous = number;
        }
        int late = 0;
        for (int number = known; number < table.size; number++) {
            late += table.items[number] >= since ? 1 : 0;
        }
        Lesson lesson = new Lesson(misses - unlearnt, unlearnt, late, changes);
        noted.clear();
        misses = 0;
        return lesson;
    }

    synchronized long misses() {
        return misses;
    }

    synchronized Table table() {
        return table;
    }

    /**
     * @param learnt of the items that did not find their keys, those whose keys are known now
     * @param unlearnt the others
     * @param changes how many of them had another key than the one before
     */
    record Lesson(long learnt, long unlearnt, int lateKeys, int changes) {
    }

    /** {@code parent} is the number of the group whose map or set the item put the key into. */
    record Entry(int parent, Object key, long item) {
    }

    /** An open hash table, which kernels read. */
    static final class Table {
        final Object[] keys;
        int size;
        private final int[] hashes;
        private final int[] parents;
        /** The first item that is known to have each key. */
        private final long[] items;
        /** A key's number plus one, or zero. */
        private final int[] slots;
        private final int shift;

        /** The capacity is a power of two. */
        private Table(Table old, int capacity) {
            keys = old == null ? new Object[capacity] : Arrays.copyOf(old.keys, capacity);
            hashes = old == null ? new int[capacity] : Arrays.copyOf(old.hashes, capacity);
            parents = old == null ? new int[capacity] : Arrays.copyOf(old.parents, capacity);
            items = old == null ? new long[capacity] : Arrays.copyOf(old.items, capacity);
            slots = new int[SLOTS_FOR_A_KEY * capacity];
            shift = Integer.numberOfLeadingZeros(slots.length - 1);
            for (; old != null && size < old.size; size++) {
                place(size);
            }
        }

        boolean hasRoom() {
            return size < MOST_KEYS;
        }

        /** The key's number, if an item before this one had it in that group. Kernels inline this. */
        int find(int parent, Object key, long item) {
            if (size == 0 || parent == UNKNOWN || !isValue(key)) {
                return UNKNOWN;
            }
            int number = numberOf(parent, key, hashOf(key));
            return number != UNKNOWN && items[number] < item ? number : UNKNOWN;
        }

        private int numberOf(int parent, Object key, int hash) {
            int first = firstSlot(parent, hash);
            for (int probe = 0; probe < MOST_PROBES; probe++) {
                int number = slots[first + probe & slots.length - 1] - 1;
                if (number == UNKNOWN || hashes[number] == hash && parents[number] == parent && isSame(key, keys[number])) {
                    return number;
                }
            }
            return UNKNOWN;
        }

        private static boolean isSame(Object key, Object known) {
            return key == known || key.equals(known);
        }

        private int firstSlot(int parent, int hash) {
            return (hash + parent * GOLDEN_RATIO) * GOLDEN_RATIO >>> shift;
        }

        /** Returns the key's number, if it has one now. */
        private int add(Entry entry) {
            int hash = hashOf(entry.key);
            int number = numberOf(entry.parent, entry.key, hash);
            if (number != UNKNOWN) {
                items[number] = Math.min(items[number], entry.item);
            }
            if (number != UNKNOWN || !hasRoom()) {
                return number;
            }
            keys[size] = entry.key;
            hashes[size] = hash;
            parents[size] = entry.parent;
            items[size] = entry.item;
            return place(size) ? size++ : UNKNOWN;
        }

        /** A key that finds no slot near its first stays unknown. */
        private boolean place(int number) {
            int first = firstSlot(parents[number], hashes[number]);
            for (int probe = 0; probe < MOST_PROBES; probe++) {
                int slot = first + probe & slots.length - 1;
                if (slots[slot] == 0) {
                    slots[slot] = number + 1;
                    return true;
                }
            }
            return false;
        }
    }
}
