package java.util.stream;

import java.util.Arrays;
import java.util.Comparator;
import java.util.concurrent.RecursiveAction;

/** A stable sort of elements that have ranks. Each rank's upper bits and its element's position make one long, and those are sorted. */
final class SundaRanks {
    /** For one task. */
    private static final int MOST_ELEMENTS = 1 << 14;
    /** Only the first elements are sorted where they are at most this part of all. */
    private static final int ELEMENTS_FOR_A_WANTED = 16;

    private final Object[] elements;
    private final long[] ranks;
    private final boolean areWhole;
    private final Comparator<Object> comparator;
    private final int positionBits;
    private long[] words;

    private SundaRanks(Object[] elements, long[] ranks, boolean areWhole, Comparator<Object> comparator) {
        this.elements = elements;
        this.ranks = ranks;
        this.areWhole = areWhole;
        this.comparator = comparator;
        positionBits = Integer.SIZE - Integer.numberOfLeadingZeros(elements.length);
    }

    /**
     * Puts at least the first {@code wanted} elements in their places. The places after those may hold any.
     *
     * @param areWhole whether equal ranks are ties; otherwise the comparator orders them
     */
    static void sort(Object[] elements, long[] ranks, boolean areWhole, Comparator<Object> comparator, int wanted) {
        SundaRanks sort = new SundaRanks(elements, ranks, areWhole, comparator);
        sort.pack(wanted > 0 && wanted <= ranks.length / ELEMENTS_FOR_A_WANTED ? sort.boundOfFirst(wanted) : Long.MAX_VALUE);
        sort.words = (long[]) SundaNumberSort.arrayOf(SundaNumberSort.sorted(sort.words));
        Object[] sorted = new Object[sort.words.length];
        sort.new Part(sorted, 0, sorted.length).invoke();
        System.arraycopy(sorted, 0, elements, 0, sorted.length);
    }

    /** A rank that none of the first so many exceeds: the last of them in a sample, whose size is about that of what it leaves. */
    private long boundOfFirst(int wanted) {
        long[] sample = new long[(int) Math.sqrt((double) wanted * ranks.length)];
        for (int k = 0; k < sample.length; k++) {
            sample[k] = ranks[(int) ((long) k * ranks.length / sample.length)];
        }
        Arrays.sort(sample);
        return sample[wanted - 1];
    }

    private void pack(long bound) {
        long least = Long.MAX_VALUE;
        long most = Long.MIN_VALUE;
        int count = 0;
        for (long rank : ranks) {
            if (rank <= bound) {
                least = Math.min(least, rank);
                most = Math.max(most, rank);
                count++;
            }
        }
        int droppedBits = Math.max(0, positionBits + 1 - Long.numberOfLeadingZeros(most - least));
        words = new long[count];
        for (int position = 0, k = 0; k < count; position++) {
            if (ranks[position] <= bound) {
                words[k++] = ranks[position] - least >>> droppedBits << positionBits | position;
            }
        }
    }

    private int positionAt(int place) {
        return (int) (words[place] & (1L << positionBits) - 1);
    }

    /** The end of the run of words that have the upper bits of this one. */
    private int endOfRun(int place, int to) {
        int end = place + 1;
        while (end < to && words[end] >>> positionBits == words[place] >>> positionBits) end++;
        return end;
    }

    /** Fetches the elements of whole runs, and orders each run. */
    @SuppressWarnings("serial")
    private final class Part extends RecursiveAction {
        private final Object[] sorted;
        private final int from;
        private final int to;

        Part(Object[] sorted, int from, int to) {
            this.sorted = sorted;
            this.from = from;
            this.to = to;
        }

        @Override
        protected void compute() {
            int middle = to - from > MOST_ELEMENTS ? boundaryNear(from + to >>> 1) : to;
            if (middle > from && middle < to) {
                invokeAll(new Part(sorted, from, middle), new Part(sorted, middle, to));
                return;
            }
            for (int start = from, end; start < to; start = end) {
                end = endOfRun(start, to);
                boolean areTies = areWhole;
                for (int place = start; place < end; place++) {
                    sorted[place] = elements[positionAt(place)];
                    areTies &= place == start || ranks[positionAt(place)] == ranks[positionAt(start)];
                }
                if (!areTies && end - start > 1) {
                    Arrays.sort(sorted, start, end, comparator);
                }
            }
        }

        private int boundaryNear(int place) {
            int end = endOfRun(place, to);
            int start = place;
            while (end == to && start > from && words[start - 1] >>> positionBits == words[place] >>> positionBits) start--;
            return end < to ? end : start;
        }
    }
}
