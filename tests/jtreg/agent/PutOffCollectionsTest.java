/*
 * @test
 * @summary Allocations and System.gc() get their full collections while other threads run kernels
 * @library /lib
 * @build sunda.test.*
 * @run main PutOffCollectionsTest
 */

import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Machine;
import sunda.test.Run;

public class PutOffCollectionsTest {
    static class Program {
        static volatile Object kept;

        static long hash(int seed) {
            long hash = seed;
            for (int k = 0; k < 1000; k++) hash = hash * 31 + (hash >>> 7);
            return hash;
        }

        /** Two such arrays do not fit, and only a full collection frees the last one. */
        static boolean allocates() {
            try {
                kept = new byte[50 << 20];
                kept = null;
                return true;
            } catch (OutOfMemoryError e) {
                return false;
            }
        }

        /** The array is too large for the young generation. */
        static boolean isCollected() {
            WeakReference<byte[]> old = new WeakReference<>(new byte[50 << 20]);
            System.gc();
            return old.get() == null;
        }

        public static void main(String[] args) throws InterruptedException {
            CountDownLatch warm = new CountDownLatch(4);
            for (int k = 0; k < 2; k++) {
                Thread thread = new Thread(() -> {
                    for (;; warm.countDown()) IntStream.range(0, 100_000).parallel().mapToLong(i -> hash(i)).sum(); // site: hashes
                });
                thread.setDaemon(true);
                thread.start();
            }
            warm.await();
            System.out.println(IntStream.range(0, 20).filter(round -> allocates()).count() + " allocated");
            System.out.println(IntStream.range(0, 10).filter(round -> isCollected()).count() + " collected");
            kept = new byte[50 << 20];
            System.out.println("room for a second: " + allocates());
        }
    }

    public static void main(String[] args) throws Exception {
        for (Path jdk : Machine.jdks()) {
            for (String collector : new String[] {"-XX:+UseSerialGC", "-XX:+UseParallelGC"}) {
                Run run = Launch.of(Program.class).jdk(jdk).flags(collector, "-Xmx120m", "-Xmn40m").on("cpu");
                Check.equal("20 allocated\n10 collected\nroom for a second: false\n", run.output().assertSuccess().stdout(),
                        jdk + " " + collector);
                Check.that(run.site("hashes").items().device() >= 400_000, "the kernel never ran");
            }
        }
    }
}
