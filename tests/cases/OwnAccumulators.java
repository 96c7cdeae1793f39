// expect: offload
// The program's own accumulator runs on a device, on the container of the item's leaf.
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collector;
import java.util.stream.IntStream;

public class OwnAccumulators {
    static final class Moments {
        long count;
        int most;
        double sum;

        void add(int value) {
            count++;
            most = Math.max(most, value * 40_503 % 1009);
            sum += 1.0 / (value + 1);
        }

        Moments merge(Moments other) {
            count = count * 3 + other.count;
            most ^= other.most;
            sum += other.sum;
            return this;
        }
    }

    public static void main(String[] args) {
        AtomicInteger containers = new AtomicInteger();
        System.out.println(Arrays.toString(IntStream.range(0, 20_000).parallel().collect(() -> {
            containers.incrementAndGet();
            return new int[16];
        }, (counts, i) -> counts[Integer.bitCount(i)]++, (a, b) -> Arrays.setAll(a, k -> a[k] * 3 + b[k]))) + " " + containers);
        Moments all = IntStream.range(0, 20_000).parallel().boxed().collect(Collector.of(Moments::new, Moments::add, Moments::merge));
        System.out.println(all.count + " " + all.most + " " + all.sum);
    }
}
