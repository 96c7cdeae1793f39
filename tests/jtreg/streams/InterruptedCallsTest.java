import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import sunda.test.Launch;
import sunda.test.Run;

/*
 * @test
 * @summary A pool that is shut down in mid-call ends the call as on the stock JVM, and waiting objects do not fill a small heap.
 * @library /lib
 * @build sunda.test.*
 * @run main InterruptedCallsTest
 */
public class InterruptedCallsTest {
    static class Program {
        static final AtomicInteger WRONG = new AtomicInteger();

        static int work(int hash) {
            for (int k = 0; k < 100; k++) hash = hash * 31 + (hash >>> 7) + k;
            return hash;
        }

        static void log(CountDownLatch begun) {
            IntStream.range(0, 20_000).parallel().forEach(i -> {
                int hash = work(i); // site: log
                if (!("item " + i + " gives " + hash).endsWith(" " + hash)) WRONG.incrementAndGet();
                begun.countDown();
            });
        }

        static long[] add(long[] sum, long[] more) {
            for (int k = 0; k < sum.length; k++) sum[k] += more[k];
            return sum;
        }

        static long[] vector(int i) {
            long[] vector = new long[10_000];
            for (int k = 0; k < vector.length; k++) vector[k] = i ^ k;
            return vector;
        }

        public static void main(String[] args) throws InterruptedException {
            int ended = 0;
            for (int request = 0; request < 60; request++) {
                ForkJoinPool pool = new ForkJoinPool(4);
                CountDownLatch begun = new CountDownLatch(5000);
                pool.submit(() -> log(begun));
                begun.await();
                pool.shutdownNow();
                ended += pool.awaitTermination(60, TimeUnit.SECONDS) ? 1 : 0;
            }
            System.out.println(ended + " pools ended, " + WRONG + " lines were wrong");
            // Together the vectors take five times the heap.
            System.out.println(IntStream.range(0, 4000).parallel().mapToObj(i -> vector(i)) // site: vectors
                    .reduce((a, b) -> add(a, b)).orElseThrow()[9999]);
        }
    }

    public static void main(String[] args) throws Exception {
        for (Run run : Launch.of(Program.class).flags("-Xmx64m").compareOnEachDevice()) {
            run.site("log").items().assertSomeResumed();
            run.site("vectors").items().assertDeviceShareAbove(0.9);
        }
    }
}
