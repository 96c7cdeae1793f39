import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Run;

/*
 * @test
 * @summary Pipelines and kernels keep no class loader alive, and those of classes that are gone are freed.
 * @library /lib
 * @build sunda.test.*
 * @run main UnloadingTest
 */
public class UnloadingTest {
    static final int LOADERS = 17;

    public static class Plugin implements Runnable {
        interface Step {
            int apply(int value);
        }

        @Override
        public void run() {
            Step step = value -> value * 3;
            System.out.println(IntStream.range(0, 1000).parallel().map(i -> step.apply(i)).sum()); // site: plugin
        }
    }

    public static class Seven implements IntSupplier {
        @Override
        public int getAsInt() {
            return 7;
        }
    }

    static URLClassLoader newLoader() {
        return new URLClassLoader(new URL[] {Program.class.getProtectionDomain().getCodeSource().getLocation()}, null);
    }

    /** One pipeline outlives the classes of all its elements. */
    static class Host {
        public static void main(String[] args) throws Exception {
            for (int i = 0; i < LOADERS; i++) {
                IntSupplier[] all = new IntSupplier[1000];
                try (URLClassLoader loader = newLoader()) {
                    Arrays.fill(all, loader.loadClass("UnloadingTest$Seven").getConstructor().newInstance());
                }
                System.out.println(Arrays.stream(all).parallel().mapToInt(each -> each.getAsInt()).sum()); // site: host
                Arrays.fill(all, null);
                System.gc();
            }
        }
    }

    static class Program {
        static WeakReference<ClassLoader> runPlugin() throws Exception {
            try (URLClassLoader loader = newLoader()) {
                ((Runnable) loader.loadClass("UnloadingTest$Plugin").getConstructor().newInstance()).run();
                return new WeakReference<>(loader);
            }
        }

        public static void main(String[] args) throws Exception {
            List<WeakReference<ClassLoader>> loaders = new ArrayList<>();
            for (int i = 0; i < LOADERS; i++) {
                loaders.add(runPlugin());
                System.gc();
            }
            System.out.println(loaders.stream().filter(loader -> loader.get() != null).count() <= 1);
        }
    }

    public static void main(String[] args) throws Exception {
        Run run = Launch.of(Program.class).switches("+TraceGPUOffload").compareOn("cpu");
        Check.that(run.output().stdout().endsWith("true\n"), "the loaders are collected");
        run.site("plugin").items().assertExactly(LOADERS * 1000, 0, 0);
        Check.that(run.output().stderr().contains("drops a kernel"), run.output().stderr());
        long freed = run.output().stderr().lines().filter(line -> line.contains("frees a pipeline")).count();
        Check.that(freed > LOADERS / 2, run.output().stderr());

        Run host = Launch.of(Host.class).switches("+TraceGPUOffload").compareOn("cpu");
        Check.that(host.site("host").items().device() > LOADERS * 900, host.site("host").items().toString());
        Check.contains(host.output().stderr(), "drops a kernel");
    }
}
