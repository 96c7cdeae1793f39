// expect: offload
// Loops that read a table instead of the objects see each call's values, and meet an odd element where Java would.
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

public class LoopsOverSharedObjects {
    record Point(double x, float y) {}

    interface Source {
        double at(double x);
    }

    static final class Charge implements Source {
        Point place;
        short amount;
        double energy;

        Charge(int i) {
            place = new Point(i * 0.37 % 5, i);
            amount = (short) (i * 977);
        }

        @Override public double at(double x) { return amount / (1 + Math.abs(x - place.x())); }
    }

    record Slope(int steps, long[] scale) implements Source {
        @Override public double at(double x) { return x * (scale[1] / steps); }
    }

    static void field(Source[] sources) {
        System.out.println(Arrays.hashCode(IntStream.range(0, 3000).parallel().mapToDouble(i -> {
            double sum = 0;
            try {
                // Only a few items get as far as the last source.
                for (int j = 0; j < sources.length; j++) {
                    if (j == sources.length - 1 && i % 500 != 0) break;
                    sum += sources[j].at(i);
                }
            } catch (RuntimeException e) {
                return sum + e.getClass().getName().length();
            }
            return sum;
        }).toArray()));
    }

    static void energies(List<Charge> charges) {
        charges.parallelStream().forEach(self -> {
            double sum = 0;
            for (Charge other : charges) {
                if (other == self) continue;
                sum += other.amount / Math.sqrt(Math.abs(other.place.y() - self.place.y()));
            }
            self.energy = sum;
        });
        System.out.println(charges.stream().mapToInt(each -> Double.hashCode(each.energy)).sum());
    }

    static void laterPairs(double[][] points) {
        System.out.println(IntStream.range(0, points.length).parallel().mapToLong(i -> {
            long near = 0;
            for (int j = i + 1; j < points.length; j++) {
                double sum = 0;
                for (int k = 0; k < 3; k++) sum += Math.abs(points[i][k] - points[j][k]);
                if (sum < 9) near += j;
            }
            return near;
        }).sum());
    }

    public static void main(String[] args) {
        Source[] sources = new Source[50];
        Arrays.setAll(sources, i -> i % 5 == 0 ? new Slope(i + 1, new long[] {0, 1000L * i}) : new Charge(i));
        field(sources);
        ((Charge) sources[1]).amount++;
        field(sources);
        for (Source odd : new Source[] {new Slope(0, new long[2]), new Slope(1, new long[1]), x -> 5, null}) {
            sources[sources.length - 1] = odd;
            field(sources);
        }

        List<Charge> charges = new ArrayList<>();
        for (int size : new int[] {300, 301, 700}) {
            while (charges.size() < size) charges.add(new Charge(charges.size()));
            energies(charges);
        }

        double[][] points = new double[500][];
        Arrays.setAll(points, i -> new double[] {i % 7, i % 11, i % 13});
        laterPairs(points);
        points[250] = new double[] {1, 2, 3, 4};
        laterPairs(points);
    }
}
