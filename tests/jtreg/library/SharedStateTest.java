/*
 * @test
 * @summary Atomics, volatile flags, random numbers and images run on a device
 * @library /lib
 * @build sunda.test.* Rows
 * @run main SharedStateTest
 */
import java.awt.image.BufferedImage;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.DoubleAdder;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;
import java.util.random.RandomGenerator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

public class SharedStateTest {
    static class Walker {
        final double[] position = {Math.random(), ThreadLocalRandom.current().nextDouble()};
    }

    static class Program {
        static volatile boolean cancelled;
        static long locked;

        public static void main(String[] args) throws InterruptedException {
            atomics();
            contended();
            seeded();
            unseeded();
            interrupted();
            images();
        }

        static void atomics() {
            AtomicInteger count = new AtomicInteger();
            AtomicLong largest = new AtomicLong();
            AtomicBoolean stop = new AtomicBoolean();
            AtomicIntegerArray bins = new AtomicIntegerArray(9);
            AtomicLongArray weights = new AtomicLongArray(9);
            Rows.items().forEach(i -> count.addAndGet(i)); // device
            Rows.items().forEach(i -> bins.incrementAndGet(i % 9)); // device
            Rows.items().forEach(i -> weights.getAndAdd(i % 9, (long) i << 20)); // device
            Rows.show("read", Rows.items().mapToLong(i -> i + count.get())); // device
            Rows.show("cells", Rows.items().mapToLong(i -> bins.get(i % 9) + weights.get(i % 7))); // device in place
            Rows.show("flags", Rows.items().map(i -> cancelled || stop.get() ? 0 : i)); // device
            Rows.show("tickets", Rows.items().mapToLong(i -> count.getAndIncrement()).sum()); // device in place
            Rows.items().forEach(i -> largest.accumulateAndGet(i * 7919L % 10007, Math::max)); // device
            Rows.items().forEach(i -> bins.getAndAccumulate(i % 9, i * 31, (a, b) -> a ^ b)); // device
            Rows.items().forEach(i -> count.accumulateAndGet(i, (a, b) -> a + b * b)); // device in place
            DoubleAdder eighths = new DoubleAdder();
            LongAccumulator least = new LongAccumulator(Math::min, 0);
            for (int call = 0; call < 2; call++) Rows.items().forEach(i -> eighths.add(i / 8.0)); // device
            Rows.items().forEach(i -> least.accumulate(77 - i * 7919L % 10007)); // device
            Rows.show("outside", Rows.items().map(i -> bump(bins, i % 1000 == 0 ? 9 : i % 9))); // resumes
            Rows.items().forEach(i -> addLocked(i % 1000 == 0, i)); // resumes
            Rows.show("atomics", List.of(count, largest, bins, weights, eighths, least, locked));
        }

        /** A thread of the JVM updates the same cells all the while. */
        static void contended() throws InterruptedException {
            LongAdder adder = new LongAdder();
            AtomicLong total = new AtomicLong();
            AtomicBoolean done = new AtomicBoolean();
            long[] rounds = {0};
            Thread rival = new Thread(() -> {
                for (; !done.get(); rounds[0]++) add(adder, total, 1);
            });
            rival.start();
            for (int call = 0; call < 5; call++) Rows.items().forEach(i -> add(adder, total, i)); // device
            done.set(true);
            rival.join();
            Rows.show("contended", List.of(adder.sum() - rounds[0], total.get() - rounds[0]));
        }

        static void seeded() {
            Rows.show("Random", Rows.items().mapToDouble(i -> draw(new Random(i)))); // device
            Rows.show("SplittableRandom", Rows.items().mapToDouble(i -> draw(new SplittableRandom(i).split()))); // device
            Rows.show("ziggurat", Rows.items().mapToDouble(i -> new SplittableRandom(i).nextGaussian())); // device
            Rows.show("polar", Rows.items().mapToDouble(i -> gaussians(new Random(i)))); // device
        }

        static void unseeded() {
            for (int call = 0; call < 2; call++) {
                uniform("Math.random", Rows.items().mapToDouble(i -> Math.random())); // device
                uniform("doubles", Rows.items().mapToDouble(i -> ThreadLocalRandom.current().nextDouble())); // device
                uniform("ints", Rows.items().mapToDouble(i -> ThreadLocalRandom.current().nextInt(2_000_000_000) / 2e9)); // device
                uniform("differences", Rows.items().mapToDouble(i -> (1 + Math.random() - Math.random()) % 1)); // device
                uniform("new Random", Rows.items().mapToDouble(i -> new Random().nextDouble())); // device
                uniform("new SplittableRandom", Rows.items().mapToDouble(i -> new SplittableRandom().nextDouble())); // device
                uniform("normal", Rows.items().mapToDouble(i -> radius(ThreadLocalRandom.current()))); // device
            }
            locked = 0;
            Rows.items().forEach(i -> addLocked(Math.random() < 0.02, 1)); // resumes
            Rows.show("a rare branch keeps its odds", Math.abs(locked - 0.02 * Rows.SIZE) < 130);
            uniform("shuffled", Rows.items().mapToDouble(i -> firstOfShuffled())); // device
            uniform("constructor", Rows.items().mapToDouble(i -> new Walker().position[i & 1])); // device
        }

        static int passInterruptOn(int i) {
            if (i == 3) Thread.currentThread().interrupt();
            return i == 4 && Thread.interrupted() ? 1 : 0;
        }

        static void interrupted() {
            Rows.show("calm", Rows.items().map(i -> Thread.currentThread().isInterrupted() || Thread.interrupted() ? 0 : i)); // device
            Rows.show("passedOn", Rows.items().map(i -> passInterruptOn(i))); // resumes
            Thread.currentThread().interrupt();
            boolean isSeen = Rows.items().map(i -> Thread.currentThread().isInterrupted() ? 1 : 0).sum() > 0; // not device
            Rows.show("interrupted", List.of(isSeen, Thread.interrupted()));
        }

        static double firstOfShuffled() {
            List<Integer> cards = Arrays.asList(0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
            Collections.shuffle(cards);
            return (cards.get(0) + Math.random()) / cards.size();
        }

        /** Every value of a channel meets every alpha. */
        static void images() {
            for (int type : new int[] {BufferedImage.TYPE_INT_RGB, BufferedImage.TYPE_INT_ARGB, BufferedImage.TYPE_INT_ARGB_PRE,
                BufferedImage.TYPE_INT_BGR, BufferedImage.TYPE_3BYTE_BGR, BufferedImage.TYPE_4BYTE_ABGR}) {
                BufferedImage whole = new BufferedImage(259, 258, type);
                BufferedImage image = whole.getSubimage(2, 1, 256, 256);
                pixels().forEach(i -> image.setRGB(i & 255, i >> 8, colour(i))); // device
                Rows.show("samples", Arrays.hashCode(whole.getRaster().getPixels(0, 0, 259, 258, (int[]) null)));
                Rows.show("pixels", pixels().map(i -> image.getRGB(i & 255, i >> 8))); // device
            }
            BufferedImage raw = new BufferedImage(256, 256, BufferedImage.TYPE_INT_ARGB_PRE);
            raw.getRaster().setDataElements(0, 0, 256, 256, pixels().sequential().map(Program::colour).toArray());
            Rows.show("above alpha", pixels().map(i -> raw.getRGB(i & 255, i >> 8))); // device
            BufferedImage grey = new BufferedImage(256, 256, BufferedImage.TYPE_BYTE_GRAY);
            grey.setRGB(0, 0, 0);
            pixels().forEach(i -> grey.setRGB(i & 255, i >> 8, colour(i))); // device
            Rows.show("grey", pixels().map(i -> grey.getRGB(i & 255, i >> 8))); // device
            BufferedImage indexed = new BufferedImage(256, 256, BufferedImage.TYPE_BYTE_INDEXED);
            pixels().forEach(i -> indexed.setRGB(i & 255, i >> 8, 0xFF00FF00)); // not device
            Rows.show("indexed", Arrays.hashCode(indexed.getRGB(0, 0, 256, 256, null, 0, 256)));
        }

        static IntStream pixels() {
            return IntStream.range(0, 1 << 16).parallel();
        }

        static int colour(int i) {
            return i << 16 | (i * 7 & 255) << 8 | i * 201 & 255;
        }

        static int bump(AtomicIntegerArray bins, int bin) {
            try {
                bins.decrementAndGet(bin);
                return 0;
            } catch (IndexOutOfBoundsException e) {
                return e.toString().hashCode();
            }
        }

        static void addLocked(boolean wanted, int amount) {
            if (!wanted) return;
            synchronized (Program.class) {
                locked += amount;
            }
        }

        static void add(LongAdder adder, AtomicLong total, int amount) {
            adder.add(amount);
            total.addAndGet(amount);
        }

        static double draw(RandomGenerator random) {
            return random.nextInt(1000) + random.nextDouble() + random.nextLong() % 77 + (random.nextBoolean() ? random.nextFloat() : 0);
        }

        static double gaussians(Random random) {
            return random.nextGaussian() - random.nextGaussian() * random.nextGaussian();
        }

        /** Uniform if the two draws are independent and normal. */
        static double radius(Random random) {
            double x = random.nextGaussian();
            double y = random.nextGaussian();
            return Math.exp(-0.5 * (x * x + y * y));
        }

        static double[] previous = {};

        /** Sound numbers miss each bound less than once in a billion runs. */
        static void uniform(String name, DoubleStream stream) {
            double[] values = stream.toArray();
            double[] sorted = Arrays.stream(values).sorted().toArray();
            double gap = IntStream.range(0, Rows.SIZE).mapToDouble(i -> Math.abs(sorted[i] - (i + 0.5) / Rows.SIZE)).max().orElseThrow();
            double serial = IntStream.range(1, Rows.SIZE).mapToDouble(i -> (values[i] - 0.5) * (values[i - 1] - 0.5) * 12).sum();
            long distinct = DoubleStream.concat(Arrays.stream(values), Arrays.stream(previous)).distinct().count();
            double root = Math.sqrt(Rows.SIZE);
            Rows.show(name, List.of(gap < 3.5 / root, Math.abs(serial) < 6.5 * root, distinct > Rows.SIZE + previous.length - 20));
            previous = values;
        }
    }

    public static void main(String[] args) throws Exception {
        Rows.check(Program.class);
    }
}
