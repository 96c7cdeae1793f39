// expect: offload
// Items leave a loop after different numbers of iterations, with a value that its last one computed.
import java.util.Arrays;
import java.util.stream.IntStream;

public class ValueOutOfUnevenLoops {
    static int last(int item, double value) {
        int left = item & 7;
        do {
            value = 0.5 - (item + (value * 1.25 + value));
        } while (left-- > 0);
        return Double.hashCode(value);
    }

    static int nested(int item) {
        int value;
        int outer = 0;
        do {
            int inner = 0;
            do {
                value = item * inner + outer;
            } while (inner++ < item % 5);
        } while (outer++ < item % 3);
        return value;
    }

    public static void main(String[] args) {
        System.out.println(Arrays.hashCode(IntStream.range(0, 5000).parallel().map(i -> last(i, 3)).toArray()));
        System.out.println(Arrays.hashCode(IntStream.range(0, 5000).parallel().map(i -> nested(i)).toArray()));
    }
}
