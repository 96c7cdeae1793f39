package sunda.substitutes;

/** The native methods of System that a device can run. */
public final class SystemSubstitutes {
    private SystemSubstitutes() {
    }

    /** The compiler mostly knows the arrays' classes, and keeps only the branch for them. */
    public static void arraycopy(Object source, int from, Object target, int to, int count) {
        boolean backwards = source == target && from < to;
        if (source instanceof int[] a && target instanceof int[] b && fits(a.length, from, b.length, to, count)) {
            if (backwards) for (int i = count - 1; i >= 0; i--) b[to + i] = a[from + i];
            else for (int i = 0; i < count; i++) b[to + i] = a[from + i];
        } else if (source instanceof long[] a && target instanceof long[] b && fits(a.length, from, b.length, to, count)) {
            if (backwards) for (int i = count - 1; i >= 0; i--) b[to + i] = a[from + i];
            else for (int i = 0; i < count; i++) b[to + i] = a[from + i];
        } else if (source instanceof double[] a && target instanceof double[] b && fits(a.length, from, b.length, to, count)) {
            if (backwards) for (int i = count - 1; i >= 0; i--) b[to + i] = a[from + i];
            else for (int i = 0; i < count; i++) b[to + i] = a[from + i];
        } else if (source instanceof float[] a && target instanceof float[] b && fits(a.length, from, b.length, to, count)) {
            if (backwards) for (int i = count - 1; i >= 0; i--) b[to + i] = a[from + i];
            else for (int i = 0; i < count; i++) b[to + i] = a[from + i];
        } else if (source instanceof byte[] a && target instanceof byte[] b && fits(a.length, from, b.length, to, count)) {
            if (backwards) for (int i = count - 1; i >= 0; i--) b[to + i] = a[from + i];
            else for (int i = 0; i < count; i++) b[to + i] = a[from + i];
        } else if (source instanceof char[] a && target instanceof char[] b && fits(a.length, from, b.length, to, count)) {
            if (backwards) for (int i = count - 1; i >= 0; i--) b[to + i] = a[from + i];
            else for (int i = 0; i < count; i++) b[to + i] = a[from + i];
        } else if (source instanceof short[] a && target instanceof short[] b && fits(a.length, from, b.length, to, count)) {
            if (backwards) for (int i = count - 1; i >= 0; i--) b[to + i] = a[from + i];
            else for (int i = 0; i < count; i++) b[to + i] = a[from + i];
        } else if (source instanceof boolean[] a && target instanceof boolean[] b && fits(a.length, from, b.length, to, count)) {
            if (backwards) for (int i = count - 1; i >= 0; i--) b[to + i] = a[from + i];
            else for (int i = 0; i < count; i++) b[to + i] = a[from + i];
        } else if (source instanceof Object[] a && target instanceof Object[] b && fits(a.length, from, b.length, to, count)
                && (b.getClass() == Object[].class || b.getClass() == a.getClass() || areAllFor(a, from, count, b))) {
            // One loop, which is half the code: references are not copied as vectors anyway.
            for (int i = 0; i < count; i++) {
                int at = backwards ? count - 1 - i : i;
                b[to + at] = a[from + at];
            }
        } else {
            System.arraycopy(source, from, target, to, count);
        }
    }

    public static int identityHashCode(Object object) {
        if (object == null) return 0;
        int hash = ObjectSubstitutes.knownHash(object);
        return hash != 0 ? hash : System.identityHashCode(object);
    }

    /** Asked first, since the JVM words its exception for a copy otherwise than for a store. */
    private static boolean areAllFor(Object[] source, int from, int count, Object[] target) {
        Class<?> type = target.getClass().getComponentType();
        for (int i = from; i < from + count; i++) {
            if (source[i] != null && !type.isInstance(source[i])) return false;
        }
        return true;
    }

    private static boolean fits(int sourceLength, int from, int targetLength, int to, int count) {
        return (from | to | count) >= 0 && count <= sourceLength - from && count <= targetLength - to;
    }
}
