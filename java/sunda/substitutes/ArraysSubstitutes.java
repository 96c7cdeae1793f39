package sunda.substitutes;

import java.util.Arrays;

/** Shell's sort. Numbers have only one sorted order, and the JDK's sorts recurse, allocate and take seconds to compile. */
public final class ArraysSubstitutes {
    private ArraysSubstitutes() {
    }

    public static void sort(int[] a) {
        sort(a, 0, a.length);
    }

    public static void sort(int[] a, int from, int to) {
        if (from < 0 || from > to || to > a.length) Arrays.sort(a, from, to);
        for (int gap = nextGap(to - from); gap > 0; gap = nextGap(gap)) {
            for (int i = from + gap; i < to; i++) {
                int value = a[i];
                int at = i;
                for (; at - gap >= from && a[at - gap] > value; at -= gap) a[at] = a[at - gap];
                a[at] = value;
            }
        }
    }

    public static void sort(long[] a) {
        sort(a, 0, a.length);
    }

    public static void sort(long[] a, int from, int to) {
        if (from < 0 || from > to || to > a.length) Arrays.sort(a, from, to);
        for (int gap = nextGap(to - from); gap > 0; gap = nextGap(gap)) {
            for (int i = from + gap; i < to; i++) {
                long value = a[i];
                int at = i;
                for (; at - gap >= from && a[at - gap] > value; at -= gap) a[at] = a[at - gap];
                a[at] = value;
            }
        }
    }

    public static void sort(float[] a) {
        sort(a, 0, a.length);
    }

    public static void sort(float[] a, int from, int to) {
        if (from < 0 || from > to || to > a.length) Arrays.sort(a, from, to);
        for (int gap = nextGap(to - from); gap > 0; gap = nextGap(gap)) {
            for (int i = from + gap; i < to; i++) {
                float value = a[i];
                int at = i;
                for (; at - gap >= from && Float.compare(a[at - gap], value) > 0; at -= gap) a[at] = a[at - gap];
                a[at] = value;
            }
        }
    }

    public static void sort(double[] a) {
        sort(a, 0, a.length);
    }

    public static void sort(double[] a, int from, int to) {
        if (from < 0 || from > to || to > a.length) Arrays.sort(a, from, to);
        for (int gap = nextGap(to - from); gap > 0; gap = nextGap(gap)) {
            for (int i = from + gap; i < to; i++) {
                double value = a[i];
                int at = i;
                for (; at - gap >= from && Double.compare(a[at - gap], value) > 0; at -= gap) a[at] = a[at - gap];
                a[at] = value;
            }
        }
    }

    /** Odd gaps that shrink by a little over half, then one, then zero. */
    private static int nextGap(int gap) {
        return gap <= 1 ? 0 : gap / 9 * 4 | 1;
    }
}
