// expect: any
// An item throws out of the stream. It lies in the last of the JDK's leaves, whose later items never run.
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.IntStream;

public class NothingAfterAThrow {
    public static void main(String[] args) {
        int n = 1 << 16, bad = n - 100;
        int[] places = IntStream.range(0, n).toArray(), out = new int[n];
        try {
            IntStream.range(0, n).parallel().forEach(i -> out[places[i]] = 1_000_000 / (i - bad) | 1);
        } catch (ArithmeticException e) {
            System.out.println(Arrays.stream(out, bad, n).filter(value -> value != 0).count() + " later items have stored");
        }

        // One thread stops at the throw, also where each item has cells of its own.
        int[] before = new int[n], after = new int[n];
        ForkJoinPool pool = new ForkJoinPool(1);
        Runnable stream = () -> IntStream.range(0, n).parallel().forEach(i -> {
            before[i] = i;
            after[i] = 1_000_000 / (i - bad) | 1;
        });
        System.out.println(CompletableFuture.runAsync(stream, pool).handle((done, thrown) -> thrown != null).join() + " "
                + Arrays.toString(Arrays.copyOfRange(before, bad - 2, bad + 40)) + Arrays.stream(after, bad, n).sum());
    }
}
