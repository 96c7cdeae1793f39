// expect: offload
// Image filters carry a running index from one loop into the next, and searches use the index that they found.
// Rows may be too short for a loop to run.
import java.util.Arrays;
import java.util.stream.IntStream;

public class CountersAfterTheirLoops {
    static final int ROWS = 300;

    static int[] image(int stride) {
        return IntStream.range(0, (ROWS + 2) * stride).map(i -> i * i % 251).toArray();
    }

    static int borders(int width, int stride) {
        int[] in = image(stride), out = new int[in.length];
        IntStream.range(1, ROWS).parallel().forEach(y -> {
            int from = y * stride, to = y * stride;
            out[to++] = in[from++];
            for (int x = 1; x < width - 1; x++, from++) out[to++] = 5 * in[from] - in[from - 1] - in[from + 1] - in[from - stride];
            out[to] = -in[from];
        });
        return Arrays.hashCode(out);
    }

    static int slidingWindow(int radius, int width, int stride) {
        int[] in = image(stride), out = new int[in.length];
        IntStream.range(0, ROWS).parallel().forEach(y -> {
            int from = y * stride, to = y * stride + radius, total = 0;
            for (int k = -radius; k <= radius; k++) total += in[from++];
            out[to++] = total;
            for (int end = y * stride + width; from < end; from++) {
                total += in[from] - in[from - 2 * radius - 1];
                out[to++] = total;
            }
        });
        return Arrays.hashCode(out);
    }

    static int votes(int classes, int stride) {
        int[] scores = image(stride), votes = new int[scores.length];
        IntStream.range(0, ROWS).parallel().forEach(y -> {
            int best = 0, most = -1;
            for (int c = 0; c < classes; c++) {
                if (scores[y * stride + c] > most) {
                    most = scores[y * stride + c];
                    best = c;
                }
            }
            votes[y * stride + best] = most + y;
        });
        return Arrays.hashCode(votes);
    }

    static long inclusive(int first, int last) {
        return IntStream.range(0, ROWS).parallel().mapToLong(y -> {
            int steps = y, k = first;
            for (; k <= last - y % 3; k++) steps += 7;
            return 31L * steps + k;
        }).sum();
    }

    public static void main(String[] args) {
        for (int width : new int[] {40, 37, 3, 2, 1, 0, -4}) {
            System.out.println(borders(width, 40) + " " + slidingWindow(2, width, 40));
            System.out.println(slidingWindow(width / 8, 40, 40) + " " + votes(width, 40));
        }
        System.out.println(inclusive(0, 20) + " " + inclusive(5, 5) + " " + inclusive(9, -9));
        System.out.println(inclusive(Integer.MAX_VALUE - 9, Integer.MAX_VALUE - 1));
        System.out.println(inclusive(Integer.MIN_VALUE, Integer.MIN_VALUE + 9));
    }
}
