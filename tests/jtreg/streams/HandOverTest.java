import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import sunda.test.Check;
import sunda.test.Items;
import sunda.test.Launch;

/*
 * @test
 * @summary Where the JVM has begun many leaves, a device runs each other item once, in every form that its kernel can have.
 * @library /lib
 * @build sunda.test.*
 * @run main HandOverTest
 */
public class HandOverTest {
    static final int N = 1009;
    static final int WIDTH = 70;
    static final int ROUNDS = 12;

    static IntStream items() {
        return IntStream.range(0, N).parallel();
    }

    static class Program {
        public static void main(String[] args) {
            int[] visits = new int[N];
            int[] results = new int[N];
            double[][] rows = new double[N][WIDTH];
            for (int round = 1; round <= ROUNDS; round++) {
                int step = round;
                items().forEach(i -> visits[i]++); // site: updates
                items().forEach(i -> results[i] = i * step); // site: overwrites
                items().forEach(i -> {
                    for (int j = 0; j < WIDTH; j++) rows[i][j] += i / (j + 1.0); // site: spreads
                });
                long inGroups = items().mapToLong(i -> {
                    double sum = 0; // site: groups
                    for (double value : rows[i]) sum += value;
                    return (long) sum;
                }).sum();
                System.out.println(Arrays.hashCode(visits) + " " + Arrays.hashCode(results) + " " + inGroups);
                System.out.println(items().filter(i -> i % step == 0).mapToObj(i -> "item " + i).toList().hashCode()); // site: objects
                System.out.println(items().mapToObj(i -> i * step % 7).collect(groupingBy(key -> key, counting()))); // site: keys
                System.out.println(items().filter(i -> results[i] > 900).findFirst()); // site: search
            }
        }
    }

    /** A NaN at the start of a leaf hides a whole branch of the stock tree, with which a slice's best value may be lost. */
    static class Unordered {
        public static void main(String[] args) {
            Random random = new Random(1);
            for (int round = 0; round < 400; round++) {
                double[] keys = random.doubles(1024).toArray();
                keys[128 * (1 + round % 7)] = Double.NaN;
                System.out.println(IntStream.range(0, keys.length).parallel().reduce((a, b) -> keys[a] > keys[b] ? b : a).getAsInt());
            }
        }
    }

    public static void main(String[] args) throws Exception {
        for (String device : new String[] {"cpu", "cpu:mirrored"}) {
            var run = Launch.of(Program.class).flags("-XX:ActiveProcessorCount=8").switches("GPUOffloadForcedHandOver=3").compareOn(device);
            for (String site : new String[] {"updates", "overwrites", "spreads", "groups", "objects", "keys"}) {
                Items items = run.site(site).items();
                Check.that(items.device() > N && items.jvm() > N, "both sides ran items: " + items);
                Check.equal((long) ROUNDS * N, items.total(), "items of " + site);
            }
            Launch.of(Unordered.class).flags("-XX:ActiveProcessorCount=8").switches("GPUOffloadForcedHandOver=3").compareOn(device)
                    .sites().get(0).items().assertDeviceShareAbove(0.2);
        }
    }
}
