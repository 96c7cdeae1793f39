// expect: offload
// Each value is used twice by the next, so a compiler that follows every use anew never ends.
import java.util.stream.IntStream;

public class LongChainsOfSharedValues {
    static int once(int x) {
        return x * x + (x >>> 7);
    }

    static int four(int x) {
        return once(once(once(once(x))));
    }

    static int sixteen(int x) {
        return four(four(four(four(x))));
    }

    static int mixed(int x) {
        return sixteen(sixteen(sixteen(x)));
    }

    public static void main(String[] args) {
        int[] cells = IntStream.range(0, 512).map(k -> k * k).toArray();
        System.out.println(IntStream.range(0, 600).parallel().mapToLong(i -> {
            long sum = 0;
            for (int k = 0; k < cells.length; k++) sum = 31 * sum + mixed(i) + cells[k] + cells[mixed(k) & 511];
            for (int k = 0; k < (mixed(cells.length) & 63); k++) sum += mixed((int) sum) == 0 ? cells[mixed(i + k) >>> 23] : 1;
            return sum;
        }).sum());
    }
}
