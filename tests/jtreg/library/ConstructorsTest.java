/*
 * @test
 * @summary Constructors that fill what they make run on a device, and one that exits repeats no store that shows
 * @library /lib
 * @build sunda.test.* Rows
 * @run main ConstructorsTest
 */
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

public class ConstructorsTest {
    static final class Board {
        final List<Integer> cells = new ArrayList<>();
        final Set<Integer> moves;

        Board(int seed) {
            for (int k = 0; k < 3 + seed % 12; k++) cells.add(seed * k);
            moves = new HashSet<>();
        }

        Board(Board before, int move) {
            for (int cell : before.cells) cells.add(cell + move);
            moves = new HashSet<>(before.moves);
            moves.add(move);
        }
    }

    /** Counts in the array that it is given, or else in its own, and then may throw. */
    static final class Tally {
        final List<int[]> arrays = new ArrayList<>();
        final int share;

        Tally(int[] given, int parts) {
            for (int k = 0; k < 1 + parts % 3; k++) arrays.add(given == null ? new int[2] : given);
            for (int[] counts : arrays) counts[1] += 7;
            share = 1000 / parts;
        }
    }

    abstract static class Creature implements Cloneable {
        int[] genes = {1, 2, 3};

        abstract int fitness();

        @Override
        public Creature clone() {
            try {
                Creature copy = (Creature) super.clone();
                copy.genes = genes.clone();
                return copy;
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }
    }

    static final class Runner extends Creature {
        int legs = 4;

        @Override
        int fitness() {
            return legs * genes[0];
        }
    }

    static final class Swimmer extends Creature {
        @Override
        int fitness() {
            return genes[0] + genes[2];
        }
    }

    static class Program {
        static final Creature[] PARENTS = {new Runner(), new Swimmer()};
        static final Map<Integer, Double> PRICES = new HashMap<>(Map.of(1, 2.0, 500, 3.0, 900, 4.0));

        static int play(int i) {
            Board board = new Board(i);
            for (int move = 0; move < i % 4; move++) board = new Board(board, move * i % 5);
            return board.cells.get(2) + board.moves.size();
        }

        static int copy(int i) {
            Map<Integer, Double> prices = new HashMap<>(PRICES);
            prices.put(i, 1.0);
            return prices.size();
        }

        static int mutate(int i) {
            Creature child = PARENTS[i % 2].clone();
            child.genes[0] += i;
            return child.fitness();
        }

        static int count(int[] given, int parts) {
            try {
                Tally tally = new Tally(given, parts);
                return tally.share + tally.arrays.get(0)[1];
            } catch (ArithmeticException none) {
                return given == null ? -1 : -given[1];
            }
        }

        static int countInTemporary(int i) {
            int[] older = new int[2 + i % 3];
            return count(i % 50 == 0 ? older : null, i % 100) + older[1];
        }

        public static void main(String[] args) {
            Rows.show("boards", Rows.items().map(i -> play(i))); // device
            Rows.show("copy", Rows.items().map(i -> copy(i))); // device
            Rows.show("clone", Rows.items().map(i -> mutate(i))); // device
            Rows.show("own", Rows.items().map(i -> count(null, i % 100))); // resumes
            Rows.show("temporary", Rows.items().map(i -> countInTemporary(i))); // resumes
            int[][] rows = new int[Rows.SIZE][2];
            Rows.show("heap", Rows.items().map(i -> count(i % 2000 == 0 ? rows[i] : null, i % 4000))); // resumes
            Rows.show("rows", Arrays.deepHashCode(rows));
        }
    }

    public static void main(String[] args) throws Exception {
        Rows.check(Program.class);
    }
}
