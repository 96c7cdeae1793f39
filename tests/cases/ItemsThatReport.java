// expect: offload
// Items print, or add to thread-safe collections, and then go on working. Each leaf's calls keep their order.
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.Vector;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.IntStream;

public class ItemsThatReport {
    static final int N = 3000;
    static final int[] PLACES = IntStream.range(0, N).map(i -> i * 7919 % 10007).toArray();

    record Pair(int first, int second) {
    }

    static boolean areNear(int i, int j) {
        return Math.abs(PLACES[i] - PLACES[j]) < 12;
    }

    static double work(int i) {
        double sum = 0;
        for (int k = 1; k < 50; k++) sum += Math.sqrt(i + k);
        return sum;
    }

    static void findPairs(Collection<Pair> pairs) {
        IntStream.range(0, N).parallel().forEach(i -> {
            for (int j = 0; j < N; j++) {
                if (areNear(i, j)) pairs.add(new Pair(i, j));
            }
        });
        System.out.println(pairs.size() + " " + pairs.stream().mapToLong(pair -> 31L * pair.first() * pair.second()).sum());
    }

    /** The first items are in one leaf, so the order of their pairs is steady. */
    static void inOrder() {
        List<int[]> pairs = Collections.synchronizedList(new ArrayList<>());
        long count = IntStream.range(0, N).parallel().mapToLong(i -> {
            int found = 0;
            for (int j = 0; j < N; j++) {
                if (!areNear(i, j)) continue;
                if (i < 8) pairs.add(new int[] {i, j});
                if (++found == 3 && i == 4) found += System.nanoTime() == 0 ? 1 : 0;
            }
            return found;
        }).sum();
        pairs.forEach(pair -> System.out.print(pair[0] + ":" + pair[1] + " "));
        System.out.println(count);
    }

    static void lastOfEachKey(Map<String, Integer> map) {
        IntStream.range(0, N).parallel().forEach(i -> {
            for (int j = 0; j < N; j++) {
                if (i < 8 && areNear(i, j)) map.put("key" + j % 3, i);
            }
        });
        System.out.println(new TreeMap<>(map));
    }

    /** The collection gets the very object, with what the item stores into it afterwards. */
    static void changedLater() {
        Queue<int[]> found = new ConcurrentLinkedQueue<>();
        int[][] kept = new int[N][];
        IntStream.range(0, N).parallel().forEach(i -> {
            int[] sums = new int[1];
            for (int j = 0; j < 40; j++) {
                if (j == i % 40) found.offer(sums);
                sums[0] += j * i;
            }
            kept[i] = sums;
        });
        System.out.println(Set.copyOf(found).equals(Set.of(kept)) + " " + found.stream().mapToLong(sums -> sums[0]).sum());
    }

    static void printsFirst() {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        PrintStream log = new PrintStream(bytes);
        double[] results = IntStream.range(0, N).parallel().mapToDouble(i -> {
            log.println("row " + i);
            if (i < 4) System.out.printf("%d of %s%n", i, "all");
            if (i == 2) System.out.println(i);
            return work(i);
        }).toArray();
        System.out.println(bytes.toString().lines().sorted().toList().hashCode() + " " + results[N - 1]);
    }

    static void reportsAndStores(Collection<Integer> found) {
        double[] results = new double[N];
        IntStream.range(0, N).parallel().forEach(i -> {
            System.out.print(i == 0 ? "begun " : "");
            for (int j = 0; j < 2; j++) found.add(2 * i + j);
            results[i] = work(i);
        });
        System.out.println(found.size() + " " + results[N - 1]);
    }

    /** No later item of the leaf reports, and the one that throws has reported what came before. */
    static void untilAThrow() {
        Queue<Integer> seen = new ConcurrentLinkedQueue<>();
        try {
            IntStream.range(0, N).parallel().forEach(i -> {
                for (int j = 0; j < 3; j++) seen.add(i == 5 && j == 2 ? null : Integer.valueOf(10 * i + j));
            });
        } catch (NullPointerException expected) {
            System.out.println(seen.stream().filter(number -> number < 100).toList());
        }
    }

    public static void main(String[] args) {
        findPairs(Collections.synchronizedList(new ArrayList<>()));
        findPairs(new Vector<>());
        findPairs(ConcurrentHashMap.newKeySet());
        findPairs(new ConcurrentLinkedQueue<>());
        inOrder();
        lastOfEachKey(new ConcurrentHashMap<>());
        lastOfEachKey(new ConcurrentSkipListMap<>());
        lastOfEachKey(Collections.synchronizedMap(new HashMap<>()));
        changedLater();
        printsFirst();
        reportsAndStores(ConcurrentHashMap.newKeySet());
        reportsAndStores(Collections.synchronizedList(new ArrayList<>()));
        untilAThrow();
    }
}
