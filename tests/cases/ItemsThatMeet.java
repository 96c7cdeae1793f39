// expect: any
// Items touch one cell in ways whose order shows. They meet only within one of the JDK's leaves, so the JVM's answer is steady.
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

public class ItemsThatMeet {
    static final int N = 1 << 16;
    static final int GROUP = 64;

    static final class Account {
        long balance;
    }

    static void scatter(int[] places) {
        int[] out = new int[N];
        IntStream.range(0, N).parallel().forEach(i -> out[places[i]] = i);
        System.out.println(Arrays.hashCode(out));
    }

    static void fillRows(int[][] rows) {
        IntStream.range(0, N).parallel().forEach(i -> {
            for (int j = 0; j < rows[i].length; j++) rows[i][j] = rows[i][j] * 3 + i + j;
        });
        System.out.println(Arrays.deepHashCode(rows));
    }

    static void charge(List<Account> accounts) {
        accounts.parallelStream().forEach(account -> account.balance = account.balance * 3 + 1);
        System.out.println(accounts.stream().mapToLong(account -> account.balance).sum());
    }

    static void shift(long[] from, long[] to) {
        IntStream.range(0, N).parallel().forEach(i -> {
            if (i % GROUP != 0) to[i] = from[i - 1] * 3 + i;
        });
        System.out.println(Arrays.hashCode(to));
    }

    static void shift(IntBuffer from, IntBuffer to) {
        IntStream.range(0, N).parallel().forEach(i -> {
            if (i % GROUP != GROUP - 1) to.put(i, from.get(i) * 3 + i);
        });
        System.out.println(to.hashCode());
    }

    static void stride(int[] cells, int step) {
        IntStream.range(0, N).parallel().forEach(i -> {
            for (int k = 0; k < 3 && i % GROUP != GROUP - 1; k++) cells[i * step + k] = cells[i * step + k] * 5 + i;
        });
        System.out.println(Arrays.hashCode(cells));
    }

    static void runningSums(double[] sums, double[] watched) {
        System.out.println(Arrays.hashCode(IntStream.range(0, N).parallel().mapToDouble(i -> {
            sums[i / GROUP] += 1.0 / (i % 97 + 1);
            return watched[i / GROUP];
        }).toArray()));
    }

    static IntBuffer directInts() {
        return ByteBuffer.allocateDirect(4 * N + 4).order(ByteOrder.nativeOrder()).asIntBuffer();
    }

    public static void main(String[] args) {
        // First with items that do not meet, so that the kernel has been trusted.
        for (int repeats : new int[] {1, 8, 8}) {
            scatter(IntStream.range(0, N).map(i -> i / repeats * 40_503 & N - 1).toArray());
            int[][] rows = new int[N][];
            List<Account> accounts = new ArrayList<>();
            for (int i = 0; i < N; i++) {
                rows[i] = i % repeats == 0 ? new int[3] : rows[i - 1];
                accounts.add(i % repeats == 0 ? new Account() : accounts.get(i - 1));
            }
            fillRows(rows);
            charge(accounts);
            long[] values = new long[N];
            shift(values, repeats == 1 ? new long[N] : values);
            IntBuffer buffer = directInts();
            shift(buffer.slice(0, N), (repeats == 1 ? directInts() : buffer).slice(1, N));
            stride(new int[3 * N], repeats == 1 ? 3 : 2);
        }

        double[] sums = new double[N / GROUP];
        runningSums(sums, new double[N / GROUP]);
        runningSums(sums, sums);
        IntStream.range(0, N).parallel().forEach(i -> {
            for (int k = 0; k < i % 3; k++) sums[i / GROUP] += 1.0 / (i % 97 + k + 1);
        });
        IntStream.range(0, N).parallel().forEach(i -> sums[i / GROUP] += 1.0 / (i % 20_000 == 9 ? String.format("%d", i).length() : i + 1));
        System.out.println(Arrays.hashCode(sums));

        int[] counts = new int[N / GROUP], ranks = new int[N];
        IntStream.range(0, N).parallel().forEach(i -> ranks[i] = counts[i / GROUP]++);
        System.out.println(Arrays.hashCode(ranks));

        // The second operator is applied on the JVM.
        int[] masks = new int[N / GROUP];
        IntStream.range(0, N).parallel().peek(i -> {
            masks[i / GROUP] |= 1 << i;
            if (i % 20_000 == 9) String.format("%d", i);
        }).filter(i -> i % 20_000 == 9).forEach(i -> masks[i / GROUP] &= 0xFF);
        System.out.println(Arrays.hashCode(masks));

        // One item in a thousand changes on the JVM what the next ones read.
        int[] state = new int[N / GROUP];
        IntStream.range(0, N).parallel().forEach(i -> {
            state[i / GROUP] = state[i / GROUP] * 3 + (i % 1000 == 0 ? String.format("%d", i).length() : 1);
        });
        System.out.println(Arrays.hashCode(state));
    }
}
