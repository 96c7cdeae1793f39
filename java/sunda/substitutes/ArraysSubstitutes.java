package sunda.substitutes;

import java.util.Arrays;

/**
 * Numbers have only one sorted order, and the JDK's sorts recurse, allocate and take seconds to compile. Comb sort's passes have no branch
 * to mispredict, and leave little out of place but NaN and the zeros. Shell's sort then makes sure.
 */
public final class ArraysSubstitutes {
    private ArraysSubstitutes() {
    }

    public static void sort(int[] a) {
        sort(a, 0, a.length);
    }

    public static void sort(int[] a, int from, int to) {
        if (from < 0 || from > to || to > a.length) Arrays.sort(a, from, to);
        for (int gap = nextCombGap(to - from); gap > 0; gap = nextCombGap(gap)) {
            for (int i = from; i < to - gap; i++) {
                int left = a[i];
                int right = a[i + gap];
                int low = right < left ? right : left;
                int high = right < left ? left : right;
                a[i] = low;
                a[i + gap] = high;
            }
        }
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
        for (int gap = nextCombGap(to - from); gap > 0; gap = nextCombGap(gap)) {
            for (int i = from; i < to - gap; i++) {
                long left = a[i];
                long right = a[i + gap];
                long low = right < left ? right : left;
                long high = right < left ? left : right;
                a[i] = low;
                a[i + gap] = high;
            }
        }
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
        for (int gap = nextCombGap(to - from); gap > 0; gap = nextCombGap(gap)) {
            for (int i = from; i < to - gap; i++) {
                float left = a[i];
                float right = a[i + gap];
                float low = right < left ? right : left;
                float high = right < left ? left : right;
                a[i] = low;
                a[i + gap] = high;
            }
        }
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
        for (int gap = nextCombGap(to - from); gap > 0; gap = nextCombGap(gap)) {
            for (int i = from; i < to - gap; i++) {
                double left = a[i];
                double right = a[i + gap];
                double low = right < left ? right : left;
                double high = right < left ? left : right;
                a[i] = low;
                a[i + gap] = high;
            }
        }
        for (int gap = nextGap(to - from); gap > 0; gap = nextGap(gap)) {
            for (int i = from + gap; i < to; i++) {
                double value = a[i];
                int at = i;
                for (; at - gap >= from && Double.compare(a[at - gap], value) > 0; at -= gap) a[at] = a[at - gap];
                a[at] = value;
            }
        }
    }

    private static int nextCombGap(int gap) {
        return gap < 8 ? gap - 1 : gap - (gap >> 2) + (gap >> 5);
    }

    /** Odd gaps that shrink to a ninth, then one, then zero. */
    private static int nextGap(int gap) {
        return gap <= 1 ? 0 : gap / 9 | 1;
    }
}
