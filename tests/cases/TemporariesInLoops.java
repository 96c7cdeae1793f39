// expect: offload
// Objects that are carried round loops, merged with null or heap objects, or made anew each time need no JVM.
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

public class TemporariesInLoops {
    record Complex(double re, double im) {
        static final Complex ZERO = new Complex(0, 0);

        Complex plus(Complex o) { return new Complex(re + o.re, im + o.im); }

        Complex times(Complex o) { return new Complex(re * o.re - im * o.im, re * o.im + im * o.re); }
    }

    record Link(int value, Link next) {}

    static final class Tally {
        final int[] bins;
        long total;

        Tally(int size) {
            bins = new int[size];
            for (int i = 0; i < size; i++) bins[i] = i;
        }

        void add(int value) {
            bins[Math.floorMod(value, bins.length)]++;
            total += value;
        }
    }

    static void show(String name, IntToLongFunction function) {
        long[] results = IntStream.range(0, 3000).parallel().mapToLong(function).toArray();
        System.out.println(name + " " + results[17] + " " + Arrays.hashCode(results));
    }

    public static void main(String[] args) {
        Complex[] terms = IntStream.range(0, 700).mapToObj(k -> new Complex(k, 1.0 / (k + 1))).toArray(Complex[]::new);
        show("from a constant", i -> {
            Complex sum = Complex.ZERO;
            for (int k = 0; k < i % 700; k++) sum = sum.plus(terms[k]);
            return (long) sum.re() + (sum == Complex.ZERO ? -1 : 0);
        });
        show("from itself", i -> {
            Complex c = new Complex(-i / 3000.0, 0.1);
            Complex z = c;
            for (int k = 0; k < i % 500; k++) z = z.times(z).plus(c);
            return Double.doubleToLongBits(z.re()) + (z == c ? 1 : 0);
        });
        show("from null", i -> {
            Complex best = null;
            for (int k = 0; k < i % 600; k++) {
                Complex candidate = terms[k].times(terms[i % 700]);
                if (best == null || candidate.re() % 7 > best.re() % 7) best = candidate;
            }
            return best == null ? -1 : (long) best.im();
        });
        show("swapped", i -> {
            Complex a = new Complex(i, 1);
            Complex b = terms[i % 700];
            for (int k = 0; k < 400; k++) {
                Complex next = a.plus(b);
                a = b;
                b = new Complex(next.re() % 1000, next.im() / 2);
            }
            return (long) (a.re() + b.re());
        });
        show("boxes", i -> {
            Long sum = 0L;
            Integer last = i;
            for (int k = 0; k < 900; k++) sum += k ^ i;
            return sum + (last == Integer.valueOf(i) ? 1 : 0);
        });
        show("list", i -> {
            Link head = null;
            for (int k = 0; k < i % 20; k++) head = new Link(k * i, head);
            long sum = 0;
            for (Link each = head; each != null; each = each.next()) sum = sum * 3 + each.value();
            return sum;
        });
        show("scratch arrays", i -> {
            long sum = 0;
            for (int round = 0; round < 300; round++) {
                int[] scratch = new int[20 + i % 9];
                for (int k = 1; k < scratch.length; k++) scratch[k] += scratch[k - 1] + round * k;
                sum += scratch[scratch.length - 1];
            }
            return sum;
        });
        show("table", i -> {
            int[][] table = new int[2 + i % 5][3 + i % 4];
            for (int r = 1; r < table.length; r++) {
                for (int c = 1; c < table[r].length; c++) table[r][c] = table[r - 1][c] + table[r][c - 1] + i;
            }
            return table[table.length - 1].clone()[2];
        });
        show("mutable", i -> {
            Tally tally = new Tally(5 + i % 3);
            for (int k = 0; k < 50; k++) tally.add(k * i - 99);
            return tally.total * tally.bins[3];
        });
        show("functions", i -> {
            IntUnaryOperator step = i % 2 == 0 ? x -> x + i : x -> x * 3;
            return step.andThen(x -> x ^ i).compose(x -> x - 1).applyAsInt(i);
        });
        show("growing", i -> {
            List<Integer> factors = new ArrayList<>();
            for (int k = 1; k <= i && k < 200; k++) {
                if (i % k == 0) factors.add(k);
            }
            long sum = 0;
            for (int factor : factors) sum += factor;
            return sum;
        });
    }
}
