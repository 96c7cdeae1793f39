import java.lang.reflect.Method;
import java.util.stream.IntStream;
import sunda.test.Check;
import sunda.test.Launch;

/*
 * @test
 * @summary The JVM's threads take batches that let them stop soon, but that do not teach the JIT that the JDK's loops are short.
 * @library /lib
 * @build sunda.test.*
 * @run main BatchesTest
 */
public class BatchesTest {
    static class Program {
        /** The size that one thread's batches have reached after eight. */
        static long settled(long nanosPerItem, boolean isCold) throws ReflectiveOperationException {
            Method next = Class.forName("sunda.runtime.JvmRun")
                    .getDeclaredMethod("nextBatch", long.class, long.class, long.class, boolean.class);
            next.setAccessible(true);
            long items = 1;
            for (int batch = 0; batch < 8; batch++) {
                items = Math.max(1, (Long) next.invoke(null, items, items * nanosPerItem, 0L, isCold));
            }
            return items;
        }

        public static void main(String[] args) throws ReflectiveOperationException {
            IntStream.range(0, 2).parallel().sum(); // The agent defines its classes at the first parallel stream.
            System.out.printf("%d %d %d %d%n", settled(10_000, true), settled(10_000, false), settled(500_000, true), settled(5, true));
        }
    }

    public static void main(String[] args) throws Exception {
        Check.contains(Launch.of(Program.class).on("cpu").output().assertSuccess().stdout(), "16384 50 1 100000\n");
    }
}
