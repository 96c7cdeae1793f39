// expect: offload
// Neighbouring items update one cell with one integer operator. No cell is shared by two of the JDK's leaves, so nothing races on the JVM,
// except to store the same value.
import java.util.Arrays;
import java.util.stream.IntStream;

public class UpdatesInAnyOrder {
    static final int N = 1 << 18;
    static final int GROUP = 256;

    static final class Tally {
        int count;
        long sum;
    }

    static final class Key {
        final int[] parts;
        int hash;

        Key(int seed) {
            parts = new int[] {seed, seed * 3, seed * 7};
        }

        int digest() {
            int h = hash;
            if (h == 0) {
                for (int part : parts) h = h * 31 + part;
                hash = h;
            }
            return h;
        }
    }

    static int mix(int h) {
        for (int k = 0; k < 20; k++) h = h * 31 + (h >>> 7) + k;
        return h;
    }

    static int slowMix(int h, int rounds) {
        for (int k = 0; k < rounds; k++) h = h * 31 + (h >>> 7) + k;
        return h;
    }

    public static void main(String[] args) {
        int[] label = new int[N], size = new int[N / GROUP * 4];
        IntStream.range(0, N).parallel().forEach(i -> {
            int cluster = i / GROUP * 4 + (mix(i) >>> 30);
            label[i] = cluster;
            size[cluster]++;
        });
        System.out.println(Arrays.hashCode(label) + " " + Arrays.hashCode(size));

        long[] bits = new long[N / 64];
        IntStream.range(0, N).parallel().forEach(i -> {
            if ((mix(i) & 256) == 0) bits[i >> 6] |= 1L << i;
        });
        System.out.println(Arrays.hashCode(bits));

        int groups = N / GROUP, rounds = 30 + args.length;
        int[] least = new int[groups], most = new int[groups], debts = new int[groups], masks = new int[groups];
        long[] greatest = new long[groups], parity = new long[groups];
        Arrays.fill(masks, -1);
        IntStream.range(0, N).parallel().forEach(i -> {
            int group = i / GROUP, value = mix(i);
            least[group] = Math.min(least[group], value);
            if (value > most[group]) most[group] = value;
            if (greatest[group] < value * 5L) greatest[group] = value * 5L;
            debts[group] -= slowMix(i, rounds);
            masks[group] &= value | value >> 3 | value >> 6 | value >> 9 | value >> 12 | value >> 15 | value << 4 | value << 8;
            parity[group] ^= value * 0x9E3779B97F4A7C15L;
        });
        System.out.println(Arrays.deepHashCode(new Object[] {least, most, greatest, debts, masks, parity}));

        Key[] keys = new Key[512];
        Arrays.setAll(keys, Key::new);
        System.out.println(IntStream.range(0, N).parallel().map(i -> keys[mix(i) >>> 23].digest() ^ keys[i % 512].digest()).sum());

        byte[] narrow = new byte[groups];
        short[] wider = new short[groups];
        boolean[] seen = new boolean[1000], found = new boolean[1];
        Tally[] tallies = new Tally[groups];
        Arrays.setAll(tallies, group -> new Tally());
        IntStream.range(0, N).parallel().forEach(i -> {
            int group = i / GROUP, value = mix(i);
            narrow[group] += (byte) value;
            wider[group] ^= (short) value;
            if (!seen[value >>> 23]) seen[value >>> 23] = true;
            if (value % 1000 == 0) found[0] = true;
            tallies[group].count++;
            tallies[group].sum += value;
        });
        System.out.println(Arrays.deepHashCode(new Object[] {narrow, wider, seen, found}) + " "
                + Arrays.stream(tallies).mapToLong(tally -> tally.sum * tally.count + 1).reduce(0, (a, b) -> a * 31 + b));
    }
}
