/*
 * @test
 * @summary Thread-local caches, scratch arrays and generators run on a device; what items hand on to each other does not
 * @library /lib
 * @build sunda.test.* Rows
 * @run main ThreadLocalsTest
 */
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.DoubleStream;

public class ThreadLocalsTest {
    static final class Scratch {
        final int[] cells = new int[24];
        final int[] weights = {3, 1, 4};
        int used;
    }

    static class Program {
        static final List<long[]> ALL_TOTALS = new ArrayList<>();
        static final ThreadLocal<int[]> ORDER = ThreadLocal.withInitial(() -> new int[] {2, 0, 1});
        static final ThreadLocal<Scratch> SCRATCH = ThreadLocal.withInitial(Scratch::new);
        static final ThreadLocal<Random> UNSEEDED = ThreadLocal.withInitial(Random::new);
        static final ThreadLocal<Random> SEEDED = ThreadLocal.withInitial(() -> new Random(42));
        static final ThreadLocal<long[]> STATE = ThreadLocal.withInitial(() -> new long[] {42});
        static final ThreadLocal<Integer> CURRENT = ThreadLocal.withInitial(() -> -1);
        static final ThreadLocal<long[]> TOTAL = ThreadLocal.withInitial(() -> {
            synchronized (ALL_TOTALS) {
                ALL_TOTALS.add(new long[1]);
                return ALL_TOTALS.get(ALL_TOTALS.size() - 1);
            }
        });

        public static void main(String[] args) {
            Rows.show("cache", Rows.items().map(i -> i * ORDER.get()[i % 3])); // device
            Rows.show("scratch", Rows.items().map(i -> fillAndSum(i))); // device
            Rows.show("reseeded", Rows.items().mapToDouble(i -> reseedAndDraw(i))); // device
            int[] drawn = new int[Rows.SIZE];
            Rows.items().forEach(i -> drawAroundAnExit(drawn, i)); // resumes
            Rows.show("resumed with its own generator", Arrays.hashCode(drawn));
            spread("unseeded", Rows.items().mapToDouble(i -> UNSEEDED.get().nextDouble())); // device
            spread("seeded once", Rows.items().mapToDouble(i -> SEEDED.get().nextDouble()));
            spread("state in an array", Rows.items().mapToDouble(i -> step(STATE.get())));
            Rows.items().forEach(i -> TOTAL.get()[0] += i); // device
            Rows.show("totals", ALL_TOTALS.stream().mapToLong(total -> total[0]).sum());
            Rows.show("set", Rows.items().map(i -> setAndGet(i))); // not device
        }

        static int fillAndSum(int i) {
            Scratch scratch = SCRATCH.get();
            scratch.used = 1 + i % 24;
            for (int k = 0; k < scratch.used; k++) scratch.cells[k] = i * k * scratch.weights[k % 3];
            int sum = 0;
            for (int k = scratch.used - 1; k >= 0; k--) sum = 31 * sum + SCRATCH.get().cells[k];
            return sum;
        }

        static double reseedAndDraw(int i) {
            UNSEEDED.get().setSeed(i);
            double sum = 0;
            for (int k = 0; k < 3; k++) sum += UNSEEDED.get().nextGaussian();
            return sum;
        }

        static void drawAroundAnExit(int[] drawn, int i) {
            SEEDED.get().setSeed(i);
            drawn[i] = SEEDED.get().nextInt();
            if (i % 1000 == 7) Thread.yield();
            drawn[i] ^= SEEDED.get().nextInt();
        }

        static double step(long[] state) {
            state[0] = state[0] * 6364136223846793005L + 1442695040888963407L;
            return (state[0] >>> 11) * 0x1p-53;
        }

        static int setAndGet(int i) {
            int before = CURRENT.get();
            CURRENT.set(i);
            return before < -1 ? 0 : CURRENT.get();
        }

        /** Threads with one seed repeat each other's numbers, but no thread its own. */
        static void spread(String name, DoubleStream numbers) {
            Rows.show(name, Arrays.stream(numbers.toArray()).distinct().count() > Rows.SIZE / 256);
        }
    }

    public static void main(String[] args) throws Exception {
        Rows.check(Program.class);
    }
}
