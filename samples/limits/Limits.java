package limits;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Usage: Limits KIND ITEMS ROUNDS. Prints the median and the mean of the last half (ms), added memory (MB), and a digest. */
public final class Limits {
    private Limits() {}

    /** Each kind has one stream, which is a site of its own in the report. */
    private interface Kind {
        void run();

        long digest();
    }

    /** Reads one array and updates another. */
    private static class Update implements Kind {
        final int[] source;
        final int[] target;

        Update(int items) {
            source = IntStream.range(0, items).toArray();
            target = new int[items];
        }

        @Override public void run() {
            IntStream.range(0, target.length).parallel().forEach(i -> target[i] += 31 * source[i] + 1);
        }

        @Override public long digest() { return Arrays.hashCode(target); }
    }

    /** Its rounds begin by rewriting all of the input, with new values or with the same. */
    private static final class Rewritten extends Update {
        private final int step;
        private int round;

        Rewritten(int items, int step) {
            super(items);
            this.step = step;
        }

        @Override public void run() {
            round += step;
            Arrays.fill(source, round + 1);
            Arrays.fill(target, round + 2);
            super.run();
        }
    }

    /** Reads jagged rows of 512 bytes, which never change. */
    private static final class Rows implements Kind {
        private final double[][] rows;
        private long total;

        Rows(int items) {
            rows = new double[items][64];
            for (int i = 0; i < items; i++) Arrays.fill(rows[i], i % 10);
        }

        @Override public void run() {
            total += Arrays.stream(rows).parallel().filter(row -> {
                double sum = 0;
                for (double element : row) sum += element;
                return sum > 300;
            }).count();
        }

        @Override public long digest() { return total; }
    }

    /** Moves no data, and folds. */
    private static final class Sum implements Kind {
        private final long items;
        private long total;

        Sum(int items) { this.items = items; }

        @Override public void run() { total += LongStream.range(0, items).parallel().map(i -> i * i >>> 7).sum(); }

        @Override public long digest() { return total; }
    }

    /** Walks an object for each item, and stores to one of its fields. */
    private static final class Particles implements Kind {
        private static final class Particle {
            int place;
            int speed;
        }

        private final Particle[] all;

        Particles(int items) {
            all = new Particle[items];
            for (int i = 0; i < items; i++) {
                all[i] = new Particle();
                all[i].speed = i;
            }
        }

        @Override public void run() { Arrays.stream(all).parallel().forEach(particle -> particle.place += particle.speed); }

        @Override public long digest() { return Arrays.stream(all).mapToLong(particle -> particle.place).sum(); }
    }

    /** Sorts random longs. */
    private static final class Sort implements Kind {
        private final long[] numbers;
        private long total;

        Sort(int items) { numbers = new SplittableRandom(1).longs(items).toArray(); }

        @Override public void run() {
            long[] sorted = Arrays.stream(numbers).parallel().sorted().toArray();
            for (int place = 0; place < sorted.length; place += 1 + sorted.length / 1000) total = 31 * total + sorted[place];
        }

        @Override public long digest() { return total; }
    }

    /** Counts random longs by their remainders. */
    private static final class Count implements Kind {
        private final long[] numbers;
        private final long keys;
        private Map<Long, Long> counts;

        Count(int items, long keys) {
            numbers = new SplittableRandom(1).longs(items, 0, Long.MAX_VALUE).toArray();
            this.keys = keys;
        }

        @Override public void run() {
            counts = Arrays.stream(numbers).parallel().boxed().collect(Collectors.groupingBy(n -> n % keys, Collectors.counting()));
        }

        @Override public long digest() { return counts.toString().hashCode(); }
    }

    /** A field of /proc/self/status, in MB. */
    private static long memory(String field) throws IOException {
        String line = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(each -> each.startsWith(field)).findAny().get();
        return Long.parseLong(line.replaceAll("\\D", "")) >> 10;
    }

    public static void main(String[] args) throws IOException {
        int items = Integer.parseInt(args[1]);
        Kind kind = switch (args[0]) {
            case "update" -> new Update(items);
            case "sum" -> new Sum(items);
            case "particles" -> new Particles(items);
            case "rows" -> new Rows(items);
            case "rewritten" -> new Rewritten(items, 1);
            case "refilled" -> new Rewritten(items, 0);
            case "sort" -> new Sort(items);
            case "count-10" -> new Count(items, 10);
            case "count-10k" -> new Count(items, 10_000);
            case "count-1m" -> new Count(items, 1_000_000);
            default -> throw new IllegalArgumentException("there is no kind " + args[0]);
        };
        long memoryBefore = memory("VmRSS");
        double[] millis = new double[Integer.parseInt(args[2])];
        for (int round = 0; round < millis.length; round++) {
            long start = System.nanoTime();
            kind.run();
            millis[round] = (System.nanoTime() - start) / 1e6;
        }
        double[] settled = Arrays.copyOfRange(millis, millis.length / 2, millis.length);
        Arrays.sort(settled);
        System.out.printf(Locale.ROOT, "%.5f %.5f %d %x%n", settled[settled.length / 2], Arrays.stream(settled).sum() / settled.length,
            memory("VmHWM") - memoryBefore, kind.digest());
    }
}
