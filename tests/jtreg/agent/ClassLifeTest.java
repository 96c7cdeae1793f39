/*
 * @test
 * @summary Kernels follow classes that another agent redefines, and do not keep class loaders alive
 * @library /lib
 * @build sunda.test.*
 * @run main ClassLifeTest
 */

import java.io.InputStream;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.LongSupplier;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.BaseStream;
import java.util.stream.IntStream;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Machine;
import sunda.test.Run;

public class ClassLifeTest {
    public static class Program {
        /** Four letters in a class file, which are easy to replace. */
        private static final int OLDV = 0x4F4C4456;

        private static Instrumentation instrumentation;

        interface Offset {
            default long offset() {
                return OLDV;
            }
        }

        static class Base {
            long factor() {
                return OLDV;
            }
        }

        static class Model extends Base implements Offset {
            static long bias() {
                return OLDV;
            }
        }

        public static class Plugin implements LongSupplier {
            private final int[] values = {1, 2, 3};

            public long getAsLong() {
                return IntStream.range(0, 1000).parallel().map(i -> values[i % 3] * i).sum(); // site: plugin
            }
        }

        public static void premain(String options, Instrumentation given) {
            instrumentation = given;
        }

        public static void main(String[] arguments) throws Exception {
            Model model = new Model();
            printSum(model);
            for (Class<?> type : new Class<?>[] {Base.class, Offset.class, Model.class}) {
                redefine(type);
                printSum(model);
            }
            instrumentation.retransformClasses(Object.class, BaseStream.class);
            printSum(model);

            for (int round = 0; round < 2; round++) {
                WeakReference<ClassLoader> loader = runPlugin();
                for (int tries = 0; tries < 10 && loader.get() != null; tries++) {
                    System.gc();
                }
                System.out.println("unloaded: " + (loader.get() == null));
            }
        }

        private static void printSum(Model model) {
            System.out.println(IntStream.range(0, 1000).parallel()
                    .mapToLong(i -> i * model.factor() + model.offset() * 3 + Model.bias()).sum()); // site: model
        }

        private static void redefine(Class<?> type) throws Exception {
            try (InputStream file = type.getResourceAsStream(type.getName() + ".class")) {
                String bytes = new String(file.readAllBytes(), StandardCharsets.ISO_8859_1).replace("OLDV", "NEWV");
                instrumentation.redefineClasses(new ClassDefinition(type, bytes.getBytes(StandardCharsets.ISO_8859_1)));
            }
        }

        private static WeakReference<ClassLoader> runPlugin() throws Exception {
            URL classes = Program.class.getProtectionDomain().getCodeSource().getLocation();
            try (URLClassLoader loader = new URLClassLoader(new URL[] {classes}, null)) {
                Object plugin = loader.loadClass(Plugin.class.getName()).getConstructor().newInstance();
                System.out.println(((LongSupplier) plugin).getAsLong());
                return new WeakReference<>(loader);
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        Path agent = writeAgent();
        for (Path jdk : Machine.jdks()) {
            Run run = Launch.of(Program.class).jdk(jdk).flags("-javaagent:" + agent).compareOn("cpu");
            Check.equal(4L, run.output().stdout().lines().limit(5).distinct().count(), "different sums");
            Check.contains(run.output().stdout(), "unloaded: true");
            run.site("model").items().assertExactly(5000, 0, 0);
            run.site("plugin").items().assertExactly(2000, 0, 0);
        }
    }

    private static Path writeAgent() throws Exception {
        Manifest manifest = new Manifest();
        Attributes attributes = manifest.getMainAttributes();
        attributes.putValue("Manifest-Version", "1.0");
        attributes.putValue("Premain-Class", Program.class.getName());
        attributes.putValue("Can-Redefine-Classes", "true");
        attributes.putValue("Can-Retransform-Classes", "true");
        Path jar = Path.of("redefiner.jar").toAbsolutePath();
        new JarOutputStream(Files.newOutputStream(jar), manifest).close();
        return jar;
    }
}
