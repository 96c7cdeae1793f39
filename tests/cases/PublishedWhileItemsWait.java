// expect: any
// Items that wait for a volatile flag then see the plain fields that its writer set before it.
import java.util.stream.IntStream;

public class PublishedWhileItemsWait {
    static volatile boolean ready;
    static int payload;
    static int[] table = {0};

    static long sum() {
        return IntStream.range(0, 2000).parallel().mapToLong(i -> {
            long spins = 0;
            while (!ready) spins++;
            return spins >= 0 ? payload + table[i % table.length] : -1;
        }).sum();
    }

    public static void main(String[] args) throws InterruptedException {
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
