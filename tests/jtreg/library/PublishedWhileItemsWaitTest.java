import java.util.stream.IntStream;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Run;

/*
 * @test
 * @summary Items wait for a volatile flag on the CPU device itself, and then see the plain fields that its writer set before it.
 * @library /lib
 * @build sunda.test.*
 * @run main PublishedWhileItemsWaitTest
 */
public class PublishedWhileItemsWaitTest {
    static class Program {
        static volatile boolean ready;
        static int payload;
        static int[] table = {0};

        static long sum() {
            return IntStream.range(0, 2000).parallel().mapToLong(i -> {
                long spins = 0; // site: waits
                while (!ready) spins++;
                return spins >= 0 ? payload + table[i % table.length] : -1;
            }).sum();
        }

        public static void main(String[] args) throws InterruptedException {
            // The first call compiles, so that the second is on the device before the writer wakes.
            ready = true;
            System.out.println(sum());
            ready = false;
            Thread writer = new Thread(() -> {
                try {
                    Thread.sleep(300);
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
                payload = 7;
                table = new int[] {100, 200, 300};
                ready = true;
            });
            writer.start();
            System.out.println(sum());
            writer.join();
        }
    }

    public static void main(String[] args) throws Exception {
        Launch launch = Launch.of(Program.class);
        Check.equal(4000L, launch.compareOn("cpu").site("waits").items().assertOffloaded().total(), "items");
        Run mirrored = launch.compareOn("cpu:mirrored");
        mirrored.site("waits").items().assertExactly(0, 0, 4000);
        Check.that(mirrored.site("waits").declined().contains("may wait for a volatile"), mirrored.site("waits").declined());
    }
}
