// expect: offload
// The absolute value of the least integer is negative, and a negated absolute value may be near zero.
import java.util.Arrays;
import java.util.stream.IntStream;

public class AbsoluteValues {
    static int signs(int x, long y) {
        return (Math.abs(x) < 0 ? 1 : 0) | (Math.abs(y) < 0 ? 2 : 0) | (-Math.abs(x) > -10 ? 4 : 0)
                | (-Math.abs(y) > -10 ? 8 : 0) | ((short) Math.abs((short) (x >> 16)) < 0 ? 16 : 0);
    }

    public static void main(String[] args) {
        int[] ints = {Integer.MIN_VALUE, Integer.MIN_VALUE + 1, -10, -9, 0, 9, 10, Integer.MAX_VALUE};
        long[] longs = {Long.MIN_VALUE, Long.MIN_VALUE + 1, -10, -9, 0, 9, 10, Long.MAX_VALUE};
        int[] found = new int[6_400];
        IntStream.range(0, found.length).parallel().forEach(i -> found[i] = signs(ints[i % 8], longs[i / 8 % 8]));
        System.out.println(Arrays.toString(Arrays.copyOf(found, 64)) + " " + Arrays.hashCode(found));
    }
}
