import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Run;

/*
 * @test
 * @summary Calls that the adaptive policy shares between the JVM and a device keep their order, stores and atomic updates.
 * @library /lib
 * @build sunda.test.*
 * @run main SharingTest
 */
public class SharingTest {
    private static final int ITEMS = 10_001;
    private static final int CALLS = 40;

    static class Program {
        /** One chain of multiplications, which no compiler shortens, so that both takers are about as fast. */
        static long churn(long seed) {
            long state = seed;
            for (int step = 0; step < 1500; step++) state = (state ^ state >>> 29) * 0x9E3779B97F4A7C15L + 1;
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

        public static void main(String[] args) {
            byte[] visits = new byte[ITEMS];
            AtomicLong total = new AtomicLong();
            for (int call = 0; call < CALLS; call++) System.out.println(inOrder());
            for (int call = 0; call < CALLS; call++) update(visits, total);
            for (int call = 0; call < CALLS; call++) System.out.println(Arrays.hashCode(kept()));
            System.out.println(total + " " + Arrays.hashCode(visits));
        }
    }

    public static void main(String[] args) throws Exception {
        Launch launch = Launch.of(Program.class).switches("GPUOffloadPolicy=adaptive");
        List<String> neverShared = new ArrayList<>(List.of("order", "updates", "windows"));
        // Whether sharing is tried depends on measurements, which a busy machine can spoil.
        for (int attempt = 0; attempt < 5 && !neverShared.isEmpty(); attempt++) {
            Run run = launch.compareOn("cpu:mirrored");
            for (String label : List.of("order", "updates", "windows")) {
                Check.equal((long) CALLS * ITEMS, run.site(label).items().total(), "items");
                if (run.site(label).json().get("measured").toString().contains("cpu:mirrored with the JVM")) neverShared.remove(label);
            }
        }
        Check.equal(List.of(), neverShared, "sites that were never shared");
    }
}
