// expect: resume
// Recursion runs on the device, and an item that goes too deep or throws far down is resumed with all its frames.
import java.util.Arrays;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

public class RecursiveCalls {
    interface Term {
        long at(int x);
    }

    record Number(long value) implements Term {
        @Override public long at(int x) { return value; }
    }

    record Variable() implements Term {
        @Override public long at(int x) { return x; }
    }

    record Sum(Term left, Term right) implements Term {
        @Override public long at(int x) { return left.at(x) + right.at(x); }
    }

    record Product(Term left, Term right) implements Term {
        @Override public long at(int x) { return left.at(x) * right.at(x); }
    }

    record Pair(long a, long b) {}

    static final int[] STEPS = new int[2000];

    static Term term(int depth, int seed) {
        if (depth == 0) return seed % 3 == 0 ? new Variable() : new Number(seed);
        Term left = term(depth - 1, seed * 2);
        Term right = term(depth - 1, seed * 2 + 1);
        return seed % 4 == 1 ? new Product(left, right) : new Sum(left, right);
    }

    static long fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

    static Pair doubling(int n) {
        if (n == 0) return new Pair(0, 1);
        Pair half = doubling(n / 2);
        long even = half.a() * (2 * half.b() - half.a());
        long odd = half.a() * half.a() + half.b() * half.b();
        return n % 2 == 0 ? new Pair(even, odd) : new Pair(odd, even + odd);
    }

    static long descend(int item, int depth) {
        STEPS[item]++;
        try {
            return depth == 0 ? 1000 / (item % 97) : 3 * descend(item, depth - 1) + depth;
        } catch (ArithmeticException e) {
            if (depth < 3) throw e;
            return -depth;
        } finally {
            STEPS[item] += 2;
        }
    }

    static void sort(int[] values, int from, int to) {
        if (to - from < 2) return;
        int split = from;
        for (int k = from; k < to; k++) {
            if (values[k] > values[to - 1]) continue;
            int moved = values[k];
            values[k] = values[split];
            values[split++] = moved;
        }
        sort(values, from, split - 1);
        sort(values, split, to);
    }

    static void show(String name, IntToLongFunction function) {
        long[] results = IntStream.range(0, STEPS.length).parallel().mapToLong(function).toArray();
        System.out.println(name + " " + results[17] + " " + Arrays.hashCode(results));
    }

    public static void main(String[] args) {
        Term term = term(5, 1);
        show("tree", term::at);
        show("fibonacci", i -> fibonacci(i % 12));
        show("pairs", i -> doubling(i).a());
        show("deep", i -> descend(i, i % 50 == 0 ? 300 : 3 + i % 9));
        System.out.println(Arrays.hashCode(STEPS));
        show("sort", i -> {
            int[] values = new int[10 + i % 20];
            for (int k = 0; k < values.length; k++) values[k] = (k + i) * 7919 % 101;
            sort(values, 0, values.length);
            return values[values.length / 2] * 1000L + values[1];
        });
    }
}
