/*
 * @test
 * @summary A kernel holds few copies of a large method, wherever it is first called, and of the JDK's own recursion
 * @library /lib
 * @build sunda.test.*
 * @run main KernelSizeTest
 */
import java.awt.geom.Ellipse2D;
import java.awt.geom.Path2D;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Run;

public class KernelSizeTest {
    static class Program {
        static final int[][] TABLE = {{3, 1, 4, 1}, {5, 9, 2, 6}, {5, 3, 5, 8}, {9, 7, 9, 3}};

        static int scramble(int x) {
            int a = TABLE[x & 3][x >> 2 & 3] + x * 31;
            int b = TABLE[a & 3][a >> 2 & 3] + a * 17;
            int c = TABLE[b & 3][b >> 2 & 3] + b * 13;
            int d = TABLE[c & 3][c >> 2 & 3] + c * 11;
            int e = TABLE[d & 3][d >> 2 & 3] + d * 7;
            return TABLE[e & 3][e >> 2 & 3] + e * 5;
        }

        record Seed(int value) {
            Seed {
                value = scramble(value);
            }
        }

        static int item(int i) {
            int x = new Seed(i).value;
            x = scramble(scramble(scramble(scramble(scramble(scramble(scramble(scramble(scramble(scramble(x))))))))));
            x = scramble(scramble(scramble(scramble(scramble(scramble(scramble(scramble(scramble(scramble(x))))))))));
            x = scramble(scramble(scramble(scramble(scramble(scramble(scramble(scramble(scramble(scramble(x))))))))));
            return x;
        }

        public static void main(String[] args) {
            Path2D circle = new Path2D.Double(new Ellipse2D.Double(-1, -1, 2, 2));
            System.out.println(circle.contains(0.1, 0.7) + " " + item(9));
            System.out.println(IntStream.range(0, 3000).parallel().mapToLong(i -> item(i)).sum()); // site: constructor
            IntStream points = IntStream.range(0, 3000).parallel();
            System.out.println(points.filter(i -> circle.contains(i % 50 / 40.0, i / 2500.0)).sum()); // site: curve
        }
    }

    public static void main(String[] args) throws Exception {
        Run run = Launch.of(Program.class).switches("+TraceGPUOffload").compareOn("cpu:mirrored");
        for (String label : List.of("constructor", "curve")) {
            run.site(label).items().assertOffloaded();
            Pattern line = Pattern.compile(Pattern.quote(run.site(label).name()) + ": compiled .* (\\d+) exits");
            List<MatchResult> kernels = line.matcher(run.output().stderr()).results().toList();
            Check.equal(1, kernels.size(), "the kernels of " + label);
            Check.that(Integer.parseInt(kernels.get(0).group(1)) < 100, "a large kernel: " + kernels.get(0).group());
        }
    }
}
