// expect: offload
// flags: -XX:+UseZGC -Xmx256m
// Rows, aliases, counters and off-heap memory stay right while ZGC moves them, and another thread's stores beside them survive.
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

public class ArraysUnderZgc {
    static final int ROWS = 10_000;
    static final byte[] SHARED = new byte[2 * ROWS];

    static volatile boolean finished;
    static volatile Object garbage;
    static int sweeps;
    static boolean sawLastRow;

    static void collectAndStore() {
        for (; !finished; sweeps++) {
            for (int i = 1; i < SHARED.length; i += 2) SHARED[i]++;
            garbage = new long[1 << 15];
            System.gc();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        float[][] rows = new float[ROWS][];
        for (int i = 0; i < ROWS; i++) {
            garbage = new float[200];
            rows[i] = i % 2000 == 7 ? null : new float[1 + i % 37];
        }
        int[] values = new int[ROWS];
        int[] alias = values;
        AtomicLong total = new AtomicLong();
        AtomicIntegerArray counts = new AtomicIntegerArray(16);
        IntBuffer offHeap = ByteBuffer.allocateDirect(4 * ROWS).order(ByteOrder.nativeOrder()).asIntBuffer();
        Thread other = new Thread(ArraysUnderZgc::collectAndStore);
        other.start();
        for (int round = 1; round <= 6; round++) {
            int step = round;
            IntStream.range(0, ROWS).parallel().forEach(i -> {
                values[i] += i * step;
                alias[i] ^= values[i] >> 3;
                SHARED[2 * i] += (byte) i;
                offHeap.put(i, offHeap.get(i) + alias[i]);
                float[] row = rows[i];
                try {
                    for (int j = 0; j < row.length; j++) row[j] = row[j] * 0.5f + i + j;
                } catch (NullPointerException missing) {
                    alias[i]--;
                }
                if (i == ROWS - 1) sawLastRow = true;
            });
            IntStream.range(0, ROWS).parallel().forEach(i -> {
                counts.incrementAndGet(values[i] & 15);
                total.addAndGet(values[i]);
            });
            rows[round] = new float[] {round};
        }
        finished = true;
        other.join();
        int lost = 0;
        for (int i = 0; i < ROWS; i++) lost += SHARED[2 * i + 1] != (byte) sweeps || SHARED[2 * i] != (byte) (6 * i) ? 1 : 0;
        System.out.println(Arrays.deepHashCode(rows) + " " + Arrays.hashCode(values) + " " + offHeap.hashCode());
        System.out.println(counts + " " + total + " " + sawLastRow + " " + lost);
    }
}
