// expect: offload
// An item's loop writes through one name what its next iterations read through another.
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.stream.IntStream;

public class OverlappingViewsInLoops {
    static final int ITEMS = 64;
    static final int WIDTH = 100;

    static IntBuffer numbers() {
        IntBuffer all = ByteBuffer.allocateDirect(4 * ITEMS * WIDTH).order(ByteOrder.nativeOrder()).asIntBuffer();
        for (int i = 0; i < all.capacity(); i++) all.put(i, i * i % 101);
        return all;
    }

    static void shift(IntBuffer from, IntBuffer to) {
        IntStream.range(0, ITEMS).parallel().forEach(i -> {
            for (int k = 0; k < WIDTH - 2; k++) to.put(i * WIDTH + k, 3 * from.get(i * WIDTH + k) + 1);
        });
        System.out.println(from.hashCode());
    }

    /** The allocation keeps items from being lanes, so that the iterations' first loop is computed ahead. */
    static int feedBack(IntBuffer from, IntBuffer to, int i) {
        int[] kept = new int[1];
        for (int j = 0; j < 40; j++) {
            int sum = 0;
            for (int k = 0; k < 20; k++) sum = 3 * sum + from.get(i * WIDTH + j + k);
            to.put(i * WIDTH + j, sum);
            for (int k = 0; k < j % 3; k++) kept = Arrays.copyOf(kept, 1 + k);
            kept[0] += sum;
        }
        return kept[0];
    }

    static int feedBack(int[] from, int[] to) {
        int[] kept = new int[1];
        for (int j = 0; j < 40; j++) {
            int sum = 0;
            for (int k = 0; k < 20; k++) sum = 3 * sum + from[j + k];
            for (int k = 0; k < 64; k++) to[k] += sum;
            for (int k = 0; k < j % 3; k++) kept = Arrays.copyOf(kept, 1 + k);
            kept[0] += sum;
        }
        return kept[0];
    }

    /** A thread group would keep the cell in a register. */
    static void accumulate(IntBuffer from, IntBuffer to) {
        IntStream.range(0, ITEMS).parallel().forEach(i -> {
            for (int k = 0; k < 50; k++) to.put(i * WIDTH, 3 * to.get(i * WIDTH) + from.get(i * WIDTH + k));
        });
        System.out.println(from.hashCode());
    }

    public static void main(String[] args) {
        IntBuffer first = numbers();
        shift(first, first.slice(1, first.capacity() - 1));
        accumulate(first, first.slice(9, first.capacity() - 9));
        IntBuffer second = numbers();
        IntBuffer beyond = second.slice(5, second.capacity() - 5);
        System.out.println(Arrays.hashCode(IntStream.range(0, ITEMS).parallel().map(i -> feedBack(second, beyond, i)).toArray()));
        int[][] rows = new int[ITEMS][];
        Arrays.setAll(rows, i -> IntStream.range(i, i + 64).toArray());
        int[][] same = rows.clone();
        System.out.println(Arrays.hashCode(IntStream.range(0, ITEMS).parallel().map(i -> feedBack(rows[i], same[i])).toArray()));
    }
}
