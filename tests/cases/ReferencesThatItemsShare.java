// expect: any
// Items store references that their neighbours load. Hardly any cell is written by two of the JDK's leaves, so the JVM's answer is steady.
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

public class ReferencesThatItemsShare {
    static final int N = 1 << 16;
    static final int GROUP = 64;

    record Value(int number) {}

    static final class Entry {
        int stamp = -1;
        Value value = new Value(0);

        Value at(int epoch) {
            if (stamp == epoch) return value;
            Value fresh = new Value(epoch + 1);
            value = fresh;
            stamp = epoch;
            return fresh;
        }
    }

    static int mix(int h) {
        for (int k = 0; k < 50; k++) h = h * 31 + (h >>> 7) + k;
        return h;
    }

    public static void main(String[] args) {
        Entry[] entries = new Entry[N / GROUP];
        Arrays.setAll(entries, k -> new Entry());
        for (int round = 0; round < 3; round++) {
            int epoch = round;
            System.out.println(IntStream.range(0, N).parallel().map(i -> entries[i / GROUP].at(epoch).number() + mix(i) % 2).sum());

            List<List<Integer>> hits = new ArrayList<>();
            for (int k = 0; k < N / GROUP; k++) hits.add(new ArrayList<>());
            IntStream.range(0, N).parallel().forEach(i -> {
                if ((mix(i) & 0x700) == 0) hits.get(i / GROUP).add(i);
            });
            System.out.println(hits.hashCode());

            Value[] best = new Value[N / GROUP];
            Arrays.fill(best, new Value(0));
            int[] bestSoFar = new int[N];
            IntStream.range(0, N).parallel().forEach(i -> {
                bestSoFar[i] = best[i / GROUP].number();
                if (mix(i) > bestSoFar[i]) best[i / GROUP] = new Value(mix(i));
            });
            System.out.println(Arrays.hashCode(best) + " " + Arrays.hashCode(bestSoFar));

            // The winner comes late and alone, so no race on the JVM can lose it.
            int[] record = {-1};
            Value[] holder = {null};
            IntStream.range(0, N).parallel().forEach(i -> {
                int score = i == N / 3 ? N : mix(i) & 255;
                if (score > record[0]) {
                    record[0] = score;
                    holder[0] = new Value(score);
                }
            });
            System.out.println(record[0] + " " + holder[0]);

            Value[] last = new Value[N / GROUP];
            IntStream.range(0, N).parallel().forEach(i -> last[i / GROUP] = new Value(mix(i)));
            System.out.println(Arrays.hashCode(last));
        }
    }
}
