// expect: any
// Items read what an earlier item of their leaf stores after it has built a string, in code that no kernel has.
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.IntStream;

public class StoresAfterExits {
    static final int N = 1 << 13;
    static int record = Integer.MIN_VALUE;

    static final class Best {
        int score = Integer.MIN_VALUE;
        String name;

        void set(int better, int item) {
            name = "item " + item;
            score = better;
        }
    }

    static int score(int h) {
        for (int k = 0; k < 20 + (h & 1); k++) h = h * 31 + (h >>> 7) + k;
        return h;
    }

    static IntStream items() {
        return IntStream.range(0, N).parallel();
    }

    static void bestOfEachBlock() {
        Best[] best = IntStream.range(0, N / 256).mapToObj(k -> new Best()).toArray(Best[]::new);
        items().forEach(i -> {
            int score = score(i);
            if (score > best[i >> 8].score) best[i >> 8].set(score, i);
        });
        System.out.println(Arrays.stream(best).map(each -> each.name).toList());

        int[] chain = new int[N];
        items().forEach(i -> {
            if (i % 256 > 0 && (score(i) % 50 == 0 || chain[i - 1] == 2)) chain[i] = ("" + i).length() / 2;
        });
        System.out.println(Arrays.hashCode(chain));
    }

    static void firstOfEachKind() {
        Set<Integer> seen = new HashSet<>(List.of(-1));
        List<String> lines = new ArrayList<>();
        items().forEach(i -> {
            int kind = score(i) & 63;
            if (!seen.contains(kind)) {
                lines.add(kind + " at " + i);
                seen.add(kind);
            }
        });
        items().forEach(i -> {
            int score = score(i);
            if (score > record) {
                lines.add("record " + score);
                record = score;
            }
        });
        System.out.println(lines);
    }

    static void throughAnotherName(int[] in, int[] out) {
        System.out.println(items().map(i -> {
            if (i == 0 && System.nanoTime() != 0) out[1] = 7;
            return in[i];
        }).sum());
    }

    public static void main(String[] args) {
        CompletableFuture.runAsync(StoresAfterExits::bestOfEachBlock, new ForkJoinPool(3)).join();
        CompletableFuture.runAsync(StoresAfterExits::firstOfEachKind, new ForkJoinPool(1)).join();
        int[] both = new int[N];
        throughAnotherName(both, new int[N]);
        throughAnotherName(both, both);
    }
}
