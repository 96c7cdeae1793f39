import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;

/**
 * Usage: Soak SECONDS. Sixteen threads run streams, on fresh data or on lasting data. One collects all the time, and one runs
 * streams in class loaders that it throws away. Prints sixty lines of: streams, wrong answers, loaders, loaders still alive, resident KB.
 */
public final class Soak {
    private static final int THREADS = 16;
    private static final int SAMPLES = 60;
    private static final AtomicInteger STREAMS = new AtomicInteger();
    private static final AtomicInteger WRONG = new AtomicInteger();
    private static final AtomicInteger LOADERS = new AtomicInteger();
    private static final Queue<WeakReference<ClassLoader>> ALIVE = new ConcurrentLinkedQueue<>();

    private Soak() {
    }

    private static void forever(Callable<?> step) {
        Thread thread = new Thread(() -> {
            while (true) {
                try {
                    step.call();
                } catch (Exception | Error failure) {
                    failure.printStackTrace();
                    WRONG.incrementAndGet();
                }
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    private static int check(IntFunction<?> streams) {
        int seed = STREAMS.getAndIncrement();
        return WRONG.addAndGet(streams.apply(seed).equals(true) ? 0 : 1);
    }

    private static int inNewLoader() throws IOException, ReflectiveOperationException {
        URL[] path = {Soak.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            ALIVE.add(new WeakReference<>(loader));
            LOADERS.incrementAndGet();
            return check((IntFunction<?>) loader.loadClass("Streams").getConstructor().newInstance());
        }
    }

    private static int collect() throws InterruptedException {
        Thread.sleep(50);
        System.gc();
        return 0;
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        int[] table = new SplittableRandom(1).ints(1 << 20).toArray();
        for (int i = 0; i < THREADS; i++) {
            IntFunction<Boolean> streams = i % 2 == 0 ? new Streams() : new RepeatedStreams(table);
            forever(() -> check(streams));
        }
        forever(Soak::inNewLoader);
        forever(Soak::collect);
        for (int sample = 0; sample < SAMPLES; sample++) {
            Thread.sleep(Long.parseLong(args[0]) * 1000 / SAMPLES);
            ALIVE.removeIf(loader -> loader.refersTo(null));
            String resident = Files.readString(Path.of("/proc/self/status")).split("RssAnon:\\s+")[1].split(" ")[0];
            System.out.println(STREAMS + " " + WRONG + " " + LOADERS + " " + ALIVE.size() + " " + resident);
        }
    }
}
