import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Run;

/*
 * @test
 * @summary Even a first call learns its way past exits that all items would take, and gives up where it gains nothing.
 * @library /lib
 * @build sunda.test.*
 * @run main LearningTest
 */
public class LearningTest {
    static final int N = 20_000;

    static class Program {
        enum Suit { CLUBS, HEARTS, SPADES }

        static class First {
            static final int[] TABLE = {3, 1, 4};
        }

        static class Second {
            static final int[] TABLE = {2, 7};
        }

        record Scale(int factor) implements IntUnaryOperator {
            @Override
            public int applyAsInt(int value) {
                return value * factor;
            }
        }

        record Shift(int bits) implements IntUnaryOperator {
            @Override
            public int applyAsInt(int value) {
                return value >> bits;
            }
        }

        interface Tree {
            int weight();
        }

        abstract static class Fork implements Tree {
            Tree left;
            Tree right;

            @Override
            public int weight() {
                return 1;
            }
        }

        static class EvenFork extends Fork {}

        record Tip(int weight) implements Tree {}

        static IntStream items() {
            return IntStream.range(0, N).parallel();
        }

        static void initialise(Suit[] suits) {
            System.out.println(items().map(i -> {
                int value = First.TABLE[i % 3] * Second.TABLE[i % 2]; // site: classes
                return switch (suits[i % 3]) {
                    case CLUBS -> value;
                    case HEARTS -> -value;
                    default -> i;
                };
            }).sum());
        }

        static void apply(IntUnaryOperator[] operators) {
            System.out.println(items().map(i -> operators[i].applyAsInt(i)).sum()); // site: receivers
        }

        /** The tips lie deeper than the samples. */
        static void descend() {
            Tree tree = new Tip(7);
            for (int level = 0; level < 300; level++) {
                Fork fork = new EvenFork();
                fork.left = tree;
                fork.right = tree;
                tree = fork;
            }
            Tree root = tree;
            System.out.println(items().map(i -> {
                Tree node = root; // site: tree
                while (node instanceof Fork fork) node = i % 2 == 0 ? fork.left : fork.right;
                return i * node.weight();
            }).sum());
        }

        static void hugeAngles() {
            System.out.println(items().mapToDouble(i -> Math.cos(1e5 * i) * Math.sin(1e5 * i)).max()); // site: angles
        }

        static void largeTemporaries(int length) {
            System.out.println(items().map(i -> {
                int[] scratch = new int[length]; // site: arena
                scratch[i % length] = i;
                return scratch[i * 7 % length];
            }).sum());
        }

        /** No sample tells that the last rows are longer. */
        static void rowsOfAnotherLength() {
            int[][] rows = new int[N][];
            Arrays.setAll(rows, i -> IntStream.range(i, i + 40).toArray());
            for (int round = 0; round < 2; round++) {
                System.out.println(items().map(i -> hash(rows[i])).sum()); // site: lengths
                Arrays.fill(rows, N / 2, N, new int[50]);
            }
        }

        /** These are enough items for their kernel to trust its loops' tests. */
        static void loopsThatSkip(int[] row, int height) {
            System.out.println(IntStream.range(0, 64 * 2000).parallel().map(i -> {
                int sum = 0; // site: skips
                int k = 0;
                for (; k < row.length - row.length % 8; k += 8) sum = 31 * sum + row[k] * i;
                for (; k < (row.length & ~1); k += 2) sum = 31 * sum + row[k] + row[k + 1];
                for (int y = i % height - row[2]; y <= i % height + row[2]; y++) {
                    if (y < 0 || y >= height) continue;
                    for (int x = 0; x < row.length; x++) sum = 31 * sum + row[x] * row[y];
                }
                return sum;
            }).sum());
        }

        static int hash(int[] row) {
            int hash = 1;
            for (int k = 0; k < row.length; k++) hash = 31 * hash + row[k];
            return hash;
        }

        static synchronized int locked(int value) {
            return value + 1;
        }

        static void exits() {
            System.out.println(items().map(i -> locked(i)).sum()); // site: certain
            int[] cells = new int[N];
            items().forEach(i -> {
                int state = i; // site: heavy
                for (int step = 0; step < 100 + i % 2; step++) state = state * 31 + (state >>> 7);
                cells[i] = locked(state);
            });
            System.out.println(Arrays.hashCode(cells));
        }

        public static void main(String[] args) {
            initialise(Suit.values());
            IntUnaryOperator[] operators = new IntUnaryOperator[N];
            Arrays.fill(operators, new Scale(3));
            apply(operators);
            Arrays.fill(operators, N / 3, N, new Shift(2));
            apply(operators);
            descend();
            hugeAngles();
            largeTemporaries(5000);
            rowsOfAnotherLength();
            loopsThatSkip(IntStream.range(0, 32).toArray(), 32);
            exits();
        }
    }

    public static void main(String[] args) throws Exception {
        for (Run run : Launch.of(Program.class).compareOnEachDevice()) {
            Check.equal((long) N, run.site("classes").items().assertOffloaded().assertSomeResumed().total(), "items");
            run.site("receivers").items().assertDeviceShareAbove(0.97).assertSomeResumed();
            run.site("tree").items().assertExactly(N, 0, 0);
            Check.equal(1, run.site("tree").json().get("compilations").getAsInt(), "compilations for a tree");
            run.site("angles").items().assertDeviceShareAbove(0.97);
            Check.equal(2, run.site("angles").json().get("compilations").getAsInt(), "compilations for huge angles");
            run.site("arena").items().assertExactly(N, 0, 0);
            run.site("lengths").items().assertDeviceShareAbove(0.97);
            run.site("skips").items().assertExactly(64 * 2000, 0, 0);
            Check.equal(1, run.site("skips").json().get("compilations").getAsInt(), "compilations of loops that skip");
            run.site("certain").items().assertExactly(0, 0, N);
            Check.that(run.site("certain").declined().contains("Program.locked"), run.site("certain").declined());
            run.site("heavy").items().assertExactly(0, N, 0);
            Check.equal(null, run.site("heavy").declined(), "declined");
        }
    }
}
