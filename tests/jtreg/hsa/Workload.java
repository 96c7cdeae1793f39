import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** One stream of each kind that a device treats differently. */
public final class Workload {
    private static final int SIZE = 20_000;

    private Workload() {}

    static final class Link {
        int weight;
        Link next;
    }

    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static void flat() {
        int[] counts = new int[SIZE];
        // Not idempotent, so an item that ran twice or never would show.
        IntStream.range(0, SIZE).parallel().forEach(i -> counts[i] += i * i + 1);
        System.out.println(Arrays.hashCode(counts));
    }

    static void linked() {
        Link[] links = new Link[SIZE];
        Arrays.setAll(links, i -> new Link());
        for (int i = 0; i < SIZE; i++) {
            links[i].weight = i;
            links[i].next = links[(i * 31 + 7) % SIZE];
        }
        System.out.println(Arrays.stream(links).parallel().mapToLong(link -> link.weight * link.next.next.weight).sum());
    }

    static void resumed() {
        int[] quotients = new int[SIZE];
        IntStream.range(0, SIZE).parallel().forEach(i -> {
            quotients[i]++;
            try {
                quotients[i] += SIZE / (i % 1000);
            } catch (ArithmeticException e) {
                quotients[i] += e.getMessage().length();
            }
        });
        System.out.println(Arrays.hashCode(quotients));
    }

    static void recursive() {
        System.out.println(IntStream.range(0, 2000).parallel().map(i -> fibonacci(i % 9)).reduce(0, (a, b) -> a + b));
    }

    static void objects() {
        List<int[]> pairs = IntStream.range(0, SIZE).parallel().mapToObj(i -> new int[] {i, -i}).toList();
        System.out.println(Arrays.deepHashCode(pairs.toArray()));
    }

    public static void main(String[] parts) throws ReflectiveOperationException {
        for (String part : parts) Workload.class.getDeclaredMethod(part).invoke(null);
    }
}
