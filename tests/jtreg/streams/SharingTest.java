import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import sunda.test.Check;
import sunda.test.Items;
import sunda.test.Launch;
import sunda.test.Machine;
import sunda.test.Run;

/*
 * @test
 * @summary Calls that are shared between the JVM and a device keep their order, stores and atomic updates.
 * @library /lib
 * @build sunda.test.*
 * @run main SharingTest
 */
public class SharingTest {
    private static final int ITEMS = 10_001;
    private static final int CALLS = 3;

    static class Program {
        static long churn(long seed) {
            long state = seed;
            for (int step = 0; step < 15; step++) state = (state ^ state >>> 29) * 0x9E3779B97F4A7C15L + 1;
            return state;
        }

        /** Joins two ranges that meet, each packed as its start and end. An item that is lost, repeated or misplaced spoils it. */
        static long join(long left, long right) {
            return (int) left == right >> 32 ? left >> 32 << 32 | right & 0xFFFFFFFFL : -1;
        }

        static long inOrder() {
            return LongStream.range(0, ITEMS).parallel()
                    .map(i -> churn(i) == 0 ? 0 : i << 32 | i + 1) // site: order
                    .reduce(Program::join).orElseThrow();
        }

        static void update(byte[] visits, AtomicLong total) {
            IntStream.range(0, ITEMS).parallel().forEach(i -> {
                total.addAndGet(churn(i)); // site: updates
                visits[i]++;
            });
        }

        static int[] kept() {
            return IntStream.range(0, ITEMS).parallel().filter(i -> churn(i) > 0).toArray(); // site: windows
        }

        static void run() {
            byte[] visits = new byte[ITEMS];
            AtomicLong total = new AtomicLong();
            for (int call = 0; call < CALLS; call++) System.out.println(inOrder());
            for (int call = 0; call < CALLS; call++) update(visits, total);
            for (int call = 0; call < CALLS; call++) System.out.println(Arrays.hashCode(kept()));
            System.out.println(total + " " + Arrays.hashCode(visits));
        }

        /** The policy shares a call in the same way, but only when its clock says so. */
        public static void main(String[] args) throws ReflectiveOperationException {
            Runnable block = Program::run;
            Class.forName("sunda.Sunda").getMethod("runSplit", String.class, double.class, Runnable.class)
                    .invoke(null, "cpu:mirrored", 0.5, block);
        }
    }

    public static void main(String[] args) throws Exception {
        Run run = Launch.of(Program.class).classPath(Machine.build().resolve("sunda.jar").toString()).compareOn("cpu:mirrored");
        for (String label : List.of("order", "updates", "windows")) {
            Items items = run.site(label).items().assertDeviceShareAbove(0.4);
            Check.equal((long) CALLS * ITEMS, items.total(), "items");
            Check.that(items.jvm() > 0.4 * items.total(), "the JVM has its share: " + items);
        }
    }
}
