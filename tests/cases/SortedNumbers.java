// expect: offload
// Sorts of primitives, in every length around a run's and a tile's, with the values at which an order can go wrong.
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

public class SortedNumbers {
    static final double[] ODD_DOUBLES = {
        Double.NaN, Double.longBitsToDouble(0xFFF8_0000_0000_0001L), -0.0, 0.0, Double.MIN_VALUE, -Double.MIN_VALUE,
        Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.MAX_VALUE, -Double.MAX_VALUE};
    static final long[] ODD_LONGS = {Long.MIN_VALUE, Long.MAX_VALUE, Integer.MIN_VALUE, Integer.MAX_VALUE, -1, 0, 1L << 32};

    public static void main(String[] args) {
        SplittableRandom random = new SplittableRandom(7);
        for (int n : new int[] {4096, 4097, 4111, 8191, 8192, 8193, 12_288, 65_537, 300_001}) {
            long[] longs = random.longs(n).map(v -> v % 9 == 0 ? ODD_LONGS[Math.floorMod(v >> 8, ODD_LONGS.length)] : v).toArray();
            int[] ints = Arrays.stream(longs).mapToInt(v -> (int) v).toArray();
            double[] doubles = Arrays.stream(longs)
                    .mapToDouble(v -> v % 5 == 0 ? ODD_DOUBLES[Math.floorMod(v >> 8, ODD_DOUBLES.length)] : v / 7.0).toArray();
            System.out.println(Arrays.hashCode(Arrays.stream(longs).parallel().sorted().toArray()) + " "
                    + Arrays.hashCode(Arrays.stream(ints).parallel().sorted().toArray()) + " "
                    + Arrays.hashCode(Arrays.stream(doubles).parallel().sorted().toArray()));
            System.out.println(Arrays.hashCode(longs) + " " + Arrays.hashCode(ints) + " " + Arrays.hashCode(doubles));

            // A part of an array, few distinct values, falling ones, and stages on both sides.
            System.out.println(Arrays.hashCode(Arrays.stream(ints, n > 5000 ? 3 : 0, n).parallel().sorted().toArray()));
            System.out.println(Arrays.hashCode(Arrays.stream(ints).parallel().map(v -> v & 3).sorted().toArray()));
            System.out.println(Arrays.hashCode(IntStream.range(0, n).parallel().mapToLong(i -> -3L * i).sorted().toArray()));
            System.out.println(IntStream.range(0, 2 * n).parallel().filter(i -> i % 3 > 0).mapToDouble(i -> Math.sin(i)).sorted()
                    .map(v -> v * 1.1).sum());
        }
    }
}
