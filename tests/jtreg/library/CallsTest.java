/*
 * @test
 * @summary Virtual calls, lambdas, enums, recursion and temporaries run on a device
 * @library /lib
 * @build sunda.test.* Rows
 * @run main CallsTest
 */
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.function.IntUnaryOperator;

public class CallsTest {
    interface Shape {
        double area();

        default double twice() {
            return 2 * area();
        }
    }

    record Square(double side) implements Shape {
        @Override
        public double area() {
            return side * side;
        }
    }

    record Disc(double radius) implements Shape {
        @Override
        public double area() {
            return Math.PI * radius * radius;
        }
    }

    record Ring(Disc outer, Disc inner) implements Shape {
        @Override
        public double area() {
            return outer.area() - inner.area();
        }
    }

    enum Colour { RED, GREEN, BLUE }

    enum Operation {
        ADD {
            @Override
            int apply(int a, int b) {
                return a + b;
            }
        },
        TIMES {
            @Override
            int apply(int a, int b) {
                return a * b;
            }
        };

        abstract int apply(int a, int b);
    }

    record Tree(Tree left, int value, Tree right) {
        static Tree of(int depth) {
            return depth == 0 ? null : new Tree(of(depth - 1), depth, of(depth - 1));
        }

        int sum(int bias) {
            return (value ^ bias) + (left == null ? 0 : left.sum(bias)) + (right == null ? 0 : right.sum(bias + 1));
        }
    }

    record Vector(double x, double y) {
        Vector squarePlus(Vector c) {
            return new Vector(x * x - y * y + c.x, 2 * x * y + c.y);
        }
    }

    static class Program {
        static IntUnaryOperator held = i -> i * 7;

        public static void main(String[] args) {
            calls();
            temporaries();
        }

        static void calls() {
            Shape[] shapes = {new Square(2), new Disc(3), new Ring(new Disc(2), new Disc(1))};
            Colour[] colours = Colour.values();
            Operation[] operations = Operation.values();
            Tree tree = Tree.of(5);
            Rows.show("receivers", Rows.items().mapToDouble(i -> i * shapes[i % 3].area())); // device
            Rows.show("default", Rows.items().mapToDouble(i -> i + shapes[i % 3].twice())); // device
            Rows.show("held", Rows.items().map(i -> held.applyAsInt(i))); // device
            Rows.show("created", Rows.items().map(i -> held.andThen(k -> k + i).applyAsInt(i))); // device
            Rows.show("instanceof", Rows.items().mapToDouble(i -> shapes[i % 3] instanceof Disc d ? d.radius() : i)); // device
            Rows.show("switch", Rows.items().map(i -> weight(colours[i % 3]) * i)); // device
            Rows.show("values", Rows.items().map(i -> Colour.values()[i % 3].ordinal())); // device
            Rows.show("bodies", Rows.items().map(i -> operations[i & 1].apply(i, 3))); // device
            Rows.show("recursion", Rows.items().map(i -> fibonacci(i % 12))); // device
            Rows.show("tree", Rows.items().map(i -> tree.sum(i))); // device
            Rows.show("deep", Rows.items().map(i -> depth(i == 777 ? 3000 : 5))); // resumes
            Rows.show("native", Rows.items().filter(i -> System.currentTimeMillis() > i)); // jvm
        }

        static void temporaries() {
            Rows.show("carried", Rows.items().mapToDouble(i -> orbit(new Vector(i * 1e-5, 0.1)).x())); // device
            Rows.show("boxes", Rows.items().mapToLong(i -> boxed(i))); // device
            Rows.show("optional", Rows.items().map(i -> Optional.of(i).filter(k -> k % 3 > 0).map(k -> k * 2).orElse(-1))); // device
            Rows.show("sized", Rows.items().map(i -> sieve(10 + i % 50))); // device
            Rows.show("jagged", Rows.items().map(i -> table(2 + i % 4))); // device
            Rows.show("list", Rows.items().map(i -> divisors(i).size())); // device
            Rows.show("map", Rows.items().map(i -> remainders(i).size())); // device
            Rows.show("queue", Rows.items().map(i -> thirdLargest(i))); // device
            Rows.show("buffer", Rows.items().map(i -> new StringBuffer("#").append(i).reverse().toString().hashCode())); // device
            Rows.show("tallies in a search", Rows.items().anyMatch(i -> mostOfADigit(i) > 4)); // device
            Rows.show("huge", Rows.items().map(i -> sieve(i % 5000 == 0 ? 3_000_000 : 20))); // resumes
        }

        /** The compiler cannot tell that the arrays in the map are the item's own. */
        static int mostOfADigit(int number) {
            Map<Integer, Object> counts = new HashMap<>(Map.of(-1, "none"));
            int most = 0;
            for (int rest = number; rest > 0; rest /= 10) {
                most = Math.max(most, ++((int[]) counts.computeIfAbsent(rest % 10, digit -> new int[1]))[0]);
            }
            return most;
        }

        static int weight(Colour colour) {
            return switch (colour) {
                case RED -> 3;
                case GREEN -> 6;
                case BLUE -> 1;
            };
        }

        static int fibonacci(int n) {
            return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
        }

        static int depth(int n) {
            return n == 0 ? 1 : depth(n - 1) * 31 >>> 1 ^ n;
        }

        static Vector orbit(Vector c) {
            Vector z = c;
            for (int step = 0; step < 5000 && z.x() < 2; step++) z = z.squarePlus(c);
            return z;
        }

        static long boxed(Integer start) {
            Long sum = 0L;
            for (Integer k = start; k < start + 20; k++) sum += k;
            return sum;
        }

        static int sieve(int limit) {
            boolean[] composite = new boolean[limit];
            int primes = 0;
            for (int n = 2; n < limit; n++) {
                if (composite[n]) continue;
                primes++;
                for (int k = 2 * n; k < limit; k += n) composite[k] = true;
            }
            return primes;
        }

        static int table(int n) {
            int[][] paths = new int[n][n];
            for (int y = 0; y < n; y++) {
                for (int x = 0; x < n; x++) paths[y][x] = x == 0 || y == 0 ? 1 : paths[y - 1][x] + paths[y][x - 1];
            }
            return paths[n - 1][n - 1];
        }

        static List<Integer> divisors(int n) {
            List<Integer> found = new ArrayList<>();
            for (int d = 1; d < 30; d++) {
                if (n % d == 0) found.add(d);
            }
            return found;
        }

        static Map<Integer, Integer> remainders(int n) {
            Map<Integer, Integer> counts = new HashMap<>();
            for (int k = 0; k < 20; k++) counts.merge(n * k % 14, 1, Integer::sum);
            return counts;
        }

        static int thirdLargest(int seed) {
            PriorityQueue<Integer> largest = new PriorityQueue<>();
            for (int k = 0; k < 9; k++) {
                largest.add((seed + k) * 0x9E3779B1);
                if (largest.size() > 3) largest.poll();
            }
            return largest.peek();
        }
    }

    public static void main(String[] args) throws Exception {
        Rows.check(Program.class);
    }
}
