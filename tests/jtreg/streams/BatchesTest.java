import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Spliterator;
import java.util.stream.IntStream;
import sunda.test.Check;
import sunda.test.Launch;

/*
 * @test
 * @summary The JVM's threads take batches that let them stop soon, but that do not teach the JIT that the JDK's loops are short.
 *          They leave no heavy leaf to the end, and a trial gets the items that it asks for.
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

    /** The order in which one thread takes eight leaves, if an item of each takes so long. */
    static class Order {
        public static void main(String[] args) throws ReflectiveOperationException {
            IntStream.range(0, 2).parallel().sum();
            Class<?> leaves = Class.forName("sunda.runtime.Leaves");
            Class<?> leaf = Class.forName("sunda.runtime.Leaf");
            Class<?> type = Class.forName("sunda.runtime.WaitingLeaves");
            Constructor<?> make = type.getDeclaredConstructor(leaves, int.class, int.class, int.class);
            Method take = type.getDeclaredMethod("takeHeavierEnd");
            Method measured = type.getDeclaredMethod("measured", leaf, float.class);
            AccessibleObject.setAccessible(new AccessibleObject[] {make, take, measured}, true);
            for (String weights : args) {
                Object split = leaves.getConstructor(Spliterator.class, long.class).newInstance(IntStream.range(0, 80).spliterator(), 10);
                Object waiting = make.newInstance(split, 0, weights.length(), 1);
                for (Object next; (next = take.invoke(waiting)) != null;) {
                    char weight = weights.charAt(leaf.getField("number").getInt(next));
                    measured.invoke(waiting, next, (float) (weight - '0'));
                    System.out.print(weight);
                }
                System.out.print(" ");
            }
            Method exchange = type.getDeclaredMethod("exchange", leaf);
            exchange.setAccessible(true);
            for (int threads = 2; threads <= 3; threads++) {
                Object split = leaves.getConstructor(Spliterator.class, long.class).newInstance(IntStream.range(0, 80).spliterator(), 10);
                Object waiting = make.newInstance(split, 0, 3, threads);
                Object own = take.invoke(waiting);
                measured.invoke(waiting, own, 1f);
                measured.invoke(waiting, leaves.getMethod("get", int.class).invoke(split, 2), 5f);
                System.out.print(leaf.getField("number").getInt(exchange.invoke(waiting, own)));
            }
        }
    }

    /** What a trial of three leaves gets of eight, after a thread has put back leaf 0, ended or not, and another has taken leaf 1. */
    static class Trial {
        public static void main(String[] args) throws ReflectiveOperationException {
            IntStream.range(0, 2).parallel().sum();
            Class<?> leaves = Class.forName("sunda.runtime.Leaves");
            Class<?> type = Class.forName("sunda.runtime.WaitingLeaves");
            Constructor<?> make = type.getDeclaredConstructor(leaves, int.class, int.class, int.class);
            Method take = type.getDeclaredMethod("take", int.class);
            Method putBack = type.getDeclaredMethod("putBack", int.class, int.class);
            Method takeStretch = type.getDeclaredMethod("takeStretch", long.class);
            Method count = type.getDeclaredMethod("count");
            Field next = Class.forName("sunda.runtime.Leaf").getDeclaredField("next");
            AccessibleObject.setAccessible(new AccessibleObject[] {make, take, putBack, takeStretch, count, next}, true);
            for (long done : new long[] {9, 10}) {
                Object split = leaves.getConstructor(Spliterator.class, long.class).newInstance(IntStream.range(0, 80).spliterator(), 10);
                Object waiting = make.newInstance(split, 0, 8, 2);
                next.setLong(take.invoke(waiting, 0), done);
                take.invoke(waiting, 1);
                putBack.invoke(waiting, 0, 1);
                System.out.println(takeStretch.invoke(waiting, 30L) + " " + count.invoke(waiting));
            }
        }
    }

    public static void main(String[] args) throws Exception {
        String trials = Launch.of(Trial.class).on("cpu").output().assertSuccess().stdout();
        Check.equal("Stretch[from=2, to=5] 4\nStretch[from=2, to=5] 3\n", trials, "the trials' leaves, and how many still wait");
        String order = Launch.of(Order.class, "87654321", "12345678", "13578642").on("cpu").output().assertSuccess().stdout();
        Check.equal("81765432 18765432 12468753 02", order, "the weights of the leaves as they were taken, and two exchanges");
        Check.contains(Launch.of(Program.class).on("cpu").output().assertSuccess().stdout(), "16384 50 1 100000\n");
    }
}
