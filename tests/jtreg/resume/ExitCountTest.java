/*
 * @test
 * @summary Every effect happens once when one, many, most or all items exit, in a heap too small for all their records
 * @library /lib
 * @build sunda.test.*
 * @run main ExitCountTest
 */
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.stream.IntStream;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Run;

public class ExitCountTest {
    private static final int N = 1_000_000;

    static class Program {
        private static final byte[] VISITS = new byte[N];
        private static long total;

        static long work(int i) {
            long hash = i + ++VISITS[i];
            for (int k = 0; k < 3 + i % 8; k++) hash = hash * 31 + (hash >>> 7);
            return hash;
        }

        static synchronized void add(long value) {
            total += value;
        }

        static void step(int i, boolean exits) {
            long a = work(i);
            long b = a * a;
            long c = b ^ i;
            if (exits) add(a + b + c);
            VISITS[i] += (byte) (a - b * c);
        }

        /** Each item leaves with a reference of its own, and none may stay reachable through Sunda. */
        static void references() {
            int[][] rows = new int[50_000][1];
            WeakReference<int[]> last = new WeakReference<>(rows[rows.length - 1]);
            Arrays.stream(rows).parallel().forEach(row -> {
                for (int k = 0; k < 3 + row[0] % 2; k++) row[0] += k; // site: references
                add(row[0]);
                row[0]++;
            });
            System.out.println(total + " " + Arrays.deepHashCode(rows));
            Arrays.fill(rows, null);
            System.gc();
            System.out.println("collected: " + (last.get() == null));
        }

        public static void main(String[] args) {
            IntStream.range(0, N).parallel().forEach(i -> step(i, i == 777_777)); // site: one
            IntStream.range(0, N).parallel().forEach(i -> step(i, i % 100 == 0)); // site: many
            IntStream.range(0, N).parallel().forEach(i -> step(i, i % 10 != 0)); // site: most
            IntStream.range(0, N).parallel().forEach(i -> step(i, i >= 0)); // site: all
            System.out.println(total + " " + Arrays.hashCode(VISITS));
            references();
        }
    }

    public static void main(String[] args) throws Exception {
        for (Run run : Launch.of(Program.class).flags("-Xmx48m").compareOnEachDevice()) {
            run.site("one").items().assertExactly(N - 1, 1, 0);
            run.site("many").items().assertSomeResumed().assertDeviceShareAbove(0.98);
            Check.equal((long) N, run.site("most").items().assertSomeResumed().total(), "items counted");
            Check.equal((long) N, run.site("all").items().assertSomeResumed().total(), "items counted");
            run.site("references").items().assertSomeResumed();
        }
    }
}
