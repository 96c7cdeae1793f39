/*
 * @test
 * @summary On a mirror, a false assumption costs one kernel, a conflict leaves the call to the JVM, and a throw ends its leaf
 * @library /lib
 * @build sunda.test.*
 * @run main DependenceTest
 */
import java.util.Arrays;
import java.util.stream.IntStream;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Run;
import sunda.test.Site;

public class DependenceTest {
    static class Program {
        static final int N = 1 << 14;

        static void spread(int[] from, int[] to) {
            IntStream.range(0, N).parallel().forEach(i -> to[i] = i % 2 == 0 ? to[i] : from[i - 1] + i); // site: meets
            System.out.println(Arrays.hashCode(to));
        }

        static void fillOdd(int[] from, int[] to) {
            IntStream.range(0, N).parallel().forEach(i -> {
                if (i % 2 == 1) to[i] = from[i - 1] + i; // site: aliased
            });
            System.out.println(Arrays.hashCode(to));
        }

        public static void main(String[] args) {
            int[] values = IntStream.range(0, N).toArray();
            for (int round = 0; round < 6; round++) {
                spread(values, values);
                fillOdd(round == 0 ? new int[N] : values, values);
            }

            int bad = N - 100;
            int[] out = new int[N];
            try {
                IntStream.range(0, N).parallel().forEach(i -> out[i] = 1_000_000 / (i - bad) | 1); // site: throws
            } catch (ArithmeticException e) {
                System.out.println(Arrays.stream(out, bad, N).filter(value -> value != 0).count());
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Run run = Launch.of(Program.class).compareOn("cpu:mirrored");
        Site meets = run.site("meets");
        Check.that(meets.items().device() == 0 && meets.declined().contains("its items depend on each other"), "not declined: " + meets);
        Check.equal(1, meets.json().get("compilations").getAsInt(), "compilations where the first call's items meet");
        Site aliased = run.site("aliased");
        aliased.items().assertOffloaded();
        Check.that(aliased.json().get("compilations").getAsInt() == 2, "one more kernel should have been enough: " + aliased);
        Check.that(run.site("throws").items().device() == Program.N - 100, "the slice should end at the throw: " + run.site("throws"));
    }
}
