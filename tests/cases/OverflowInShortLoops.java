// expect: resume
// Values that start small and grow: most end just short of an overflow, and the others throw at the right step.
import java.util.stream.IntStream;

public class OverflowInShortLoops {
    public static void main(String[] args) {
        System.out.println(IntStream.range(0, 20_000).parallel().mapToLong(i -> {
            long value = (i % 2 == 0 ? 1 : -1) * (i + 2L), limit = i % 10 == 0 ? Long.MAX_VALUE : Long.MAX_VALUE / 3;
            int steps = 0;
            try {
                for (; Math.abs(value) < limit; steps++) value = Math.subtractExact(Math.multiplyExact(value, 3L), 1L);
            } catch (ArithmeticException e) {
                return -steps;
            }
            return value % 1_000_003 + steps;
        }).sum());
    }
}
