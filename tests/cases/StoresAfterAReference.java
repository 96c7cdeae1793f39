// expect: offload
// Primitives of every size that an item stores after a reference wait for it, and arrive whole and in order.
import java.util.Arrays;
import java.util.stream.IntStream;

public class StoresAfterAReference {
    static final class Slot {
        long[] result;
        boolean done;
        char letter;
        float share;
        int version;
        long stamp;

        int digest() {
            return Arrays.hashCode(new Object[] {result[1], done, letter, share, version, stamp});
        }
    }

    public static void main(String[] args) {
        int n = 20_000;
        Slot[] slots = new Slot[n];
        Arrays.setAll(slots, i -> new Slot());
        byte[] bytes = new byte[n];
        double[] doubles = new double[n];
        long[] stamps = IntStream.range(0, n).parallel().mapToLong(i -> {
            Slot slot = slots[i];
            slot.version = -1;
            slot.result = new long[] {i, -i};
            slot.done = true;
            slot.letter = (char) -i;
            slot.share = -1f / i;
            slot.version = -i;
            slot.version *= 3;
            slot.stamp = -0x9E3779B97F4A7C15L * i;
            bytes[i] = (byte) -i;
            doubles[i] = -Math.sqrt(i);
            return slot.stamp + slot.version;
        }).toArray();
        int[] digests = Arrays.stream(slots).mapToInt(Slot::digest).toArray();
        System.out.println(Arrays.deepHashCode(new Object[] {digests, bytes, doubles, stamps}));

        // Items that store no reference have nothing to wait for.
        int[][] notes = new int[n][];
        IntStream.range(0, n).parallel().forEach(i -> {
            if (i % 1000 == 7) notes[i] = new int[] {i};
            for (int k = 0; k < i % 5; k++) doubles[i] = doubles[i] * 3 + k;
        });
        IntStream.range(0, n).parallel().forEach(i -> {
            if (i % 3 == 0) notes[i] = new int[] {-i};
            stamps[i] = i;
        });
        System.out.println(Arrays.deepHashCode(new Object[] {notes, doubles, stamps}));
    }
}
