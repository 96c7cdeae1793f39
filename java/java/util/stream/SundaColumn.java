package java.util.stream;

/** An object for each item of a collector. A device's references reach the heap slowly, so the source's own element is not stored. */
class SundaColumn {
    private static final Object NULL = new Object();

    private final Object[] values;
    /** Null unless the source is an array of objects. */
    private final Object[] elements;
    private final int start;

    SundaColumn(SundaStep.Place place) {
        values = place.room().column(Object[].class);
        SundaSource.ObjectArray array = place.source() instanceof SundaSource.ObjectArray objects ? objects : null;
        elements = array == null ? null : array.array;
        start = array == null ? 0 : array.start + (int) place.first();
    }

    void store(Object value) {
        int place = SundaStep.place();
        if (value == null) {
            values[place] = NULL;
        } else if (elements == null || value != elements[start + place]) {
            values[place] = value;
        }
    }

    Object take(int place) {
        Object value = values[place];
        if (value == null) {
            return elements[start + place];
        }
        values[place] = null;
        return value == NULL ? null : value;
    }

    /** Whether the item has just boxed or made the object, and stored it nowhere. Only the compiler can tell. */
    private static boolean isNew(Object value) {
        return false;
    }

    /** Nor is a new box stored: the JVM makes it again. A key is the last thing that its item stores, so nothing else has that box. */
    static final class OfKeys extends SundaColumn {
        private final boolean[] areInts;
        private final boolean[] areLongs;
        private final long[] words;

        OfKeys(SundaStep.Place place) {
            super(place);
            areInts = place.room().column(boolean[].class);
            areLongs = place.room().column(boolean[].class);
            words = place.room().column(long[].class);
        }

        @Override
        void store(Object key) {
            int place = SundaStep.place();
            if (isNew(key) && key instanceof Integer number) {
                words[place] = number;
                areInts[place] = true;
            } else if (isNew(key) && key instanceof Long number) {
                words[place] = number;
                areLongs[place] = true;
            } else {
                super.store(key);
            }
        }

        @Override
        Object take(int place) {
            if (areInts[place]) {
                areInts[place] = false;
                return (int) words[place];
            } else if (areLongs[place]) {
                areLongs[place] = false;
                return words[place];
            }
            return super.take(place);
        }
    }
}
