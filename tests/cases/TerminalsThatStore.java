// expect: any
// The terminal operation, or dropWhile, shares cells with the stages of the later items of its leaf.
import java.util.Arrays;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

public class TerminalsThatStore {
    static final int N = 1 << 13;
    static final int BLOCK = 64;
    static int[] marks;

    static final class Cell {
        int value;

        Cell add(int more) {
            value += more;
            return this;
        }
    }

    static int stir(int h) {
        for (int k = 0; k < 20 + (h & 1); k++) h = h * 31 + (h >>> 7) + k;
        return h;
    }

    static IntStream items() {
        return IntStream.range(0, N).parallel();
    }

    static Cell[] cells() {
        return IntStream.range(0, N / BLOCK).mapToObj(k -> new Cell().add(k)).toArray(Cell[]::new);
    }

    static void throughTheValue() {
        Cell[] cells = cells();
        Cell[] repeated = IntStream.range(0, N).mapToObj(i -> cells[i / BLOCK]).toArray(Cell[]::new);
        System.out.println(new TreeMap<>(Arrays.stream(repeated).parallel().filter(cell -> stir(cell.value) % 7 != 0)
                .collect(Collectors.groupingBy(cell -> cell.add(1).value % 5, Collectors.counting()))));
    }

    static void throughCapturedAndStaticArrays() {
        int[] seen = new int[N / BLOCK];
        System.out.println(items().filter(i -> stir(i + seen[i / BLOCK]) % 3 != 0)
                .collect(() -> new long[1], (sum, i) -> sum[0] += i * ++seen[i / BLOCK], (left, right) -> left[0] += right[0])[0]);
        marks = new int[N / BLOCK];
        System.out.println(items().filter(i -> stir(i + marks[i / BLOCK]) % 3 != 0).boxed()
                .collect(Collectors.toMap(i -> i, i -> marks[i / BLOCK]++)).hashCode());
    }

    static void dropWhileSeesEachValueFirst() {
        Cell[] cells = cells();
        System.out.println(items().mapToObj(i -> cells[i / BLOCK].add(i)).dropWhile(cell -> stir(cell.value) % 1000 != 0).toArray().length);
    }

    public static void main(String[] args) {
        CompletableFuture.runAsync(() -> {
            throughTheValue();
            throughCapturedAndStaticArrays();
            dropWhileSeesEachValueFirst();
        }, new ForkJoinPool(4)).join();
    }
}
