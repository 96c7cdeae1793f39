import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/*
 * @test
 * @summary A recursion that counts down from a constant keeps its objects in registers, and so gets lanes.
 * @library /lib
 * @build sunda.test.* Forms
 * @run main RecursionOfObjectsTest
 */
public class RecursionOfObjectsTest {
    static class Program {
        record Point(double x, double y) {
            Point times(Point other) {
                return new Point(x * other.x - y * other.y, x * other.y + y * other.x);
            }

            Point towards(Point other) {
                return new Point((x + other.x) / 2, (y + other.y) / 2);
            }
        }

        static double wander(Point at, Point turn, int rounds, int depth) {
            for (int k = 0; k < rounds; k++) at = at.times(turn).towards(turn);
            if (depth == 0) return at.x;
            Point next = at.times(at).towards(turn).times(turn).towards(at).times(turn);
            return at.y + wander(next, turn.times(at).towards(next), rounds, depth - 1);
        }

        public static void main(String[] args) {
            Point turn = new Point(0.6, 0.7);
            double[] ends = new double[5000];
            IntStream.range(0, ends.length).parallel().forEach(i -> {
                ends[i] = wander(new Point(i / 9e3, 0.1), turn.towards(turn), i % 7, 5); // site: wander
            });
            System.out.println(Arrays.hashCode(ends));
        }
    }

    public static void main(String[] args) throws Exception {
        Forms.check(Program.class, Map.of(Forms.ITEMS, List.of("wander")));
    }
}
