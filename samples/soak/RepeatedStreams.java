import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** One thread's streams over data that lasts: a table that all threads share, and totals that it changes now and then. */
final class RepeatedStreams implements IntFunction<Boolean> {
    private static final int ITEMS = 100_000;
    private static final int CALLS_FOR_AN_ARRAY = 300;

    private final int[] table;
    private int[] totals = new int[ITEMS];
    private final int[] expected = new int[ITEMS];
    private int calls;

    RepeatedStreams(int[] table) {
        this.table = table;
    }

    @Override
    public Boolean apply(int seed) {
        if (++calls % CALLS_FOR_AN_ARRAY == 0) totals = totals.clone();
        int place = Math.floorMod(seed * 7919, ITEMS);
        if (seed % 3 == 0) totals[place] = ++expected[place];
        int[] own = totals;
        IntStream.range(0, ITEMS).parallel().forEach(i -> own[i] += table[(i * 31 + seed) & (table.length - 1)]);
        long sum = 0;
        for (int i = 0; i < ITEMS; i++) sum += expected[i] += table[(i * 31 + seed) & (table.length - 1)];
        return IntStream.range(0, ITEMS).parallel().mapToLong(i -> own[i]).sum() == sum && own[place] == expected[place];
    }
}
