// expect: offload
// flags: -Xms8m -Xmx512m -XX:MinHeapFreeRatio=1 -XX:MaxHeapFreeRatio=5
// The collector gives back pages that a device has pinned or holds a copy of, and later arrays get new ones at the same addresses.
import java.util.Arrays;
import java.util.stream.IntStream;

public class HeapShrinksBetweenCalls {
    static long work(int seed) {
        int[] table = new int[2_000_000];
        Arrays.setAll(table, i -> i * seed);
        long[] totals = new long[table.length];
        long digest = 0;
        for (int round = 0; round < 7; round++) {
            IntStream.range(0, table.length).parallel().forEach(i -> totals[i] += table[i] + 1);
            digest = 31 * digest + IntStream.range(0, totals.length).parallel().mapToLong(i -> totals[i] ^ i).sum();
            if (round == 4) totals[seed * 1000] = -1;
        }
        return digest + Arrays.hashCode(totals);
    }

    public static void main(String[] args) throws InterruptedException {
        for (int seed = 1; seed <= 4; seed++) {
            System.out.println(work(seed));
            System.gc();
            // G1 gives pages back in the background.
            Thread.sleep(150);
        }
    }
}
