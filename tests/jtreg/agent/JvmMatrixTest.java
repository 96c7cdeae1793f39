/*
 * @test
 * @summary Each JDK, collector and object layout offloads with the right answer, or says once why it does not
 * @library /lib
 * @build sunda.test.*
 * @run main JvmMatrixTest
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Machine;
import sunda.test.Output;
import sunda.test.Run;
import sunda.test.Site;

public class JvmMatrixTest {
    /** Reads headers, lengths, references, narrow elements and a static, and hands references back in a resumed frame. */
    static class Program {
        static long scale = 3;

        interface Shape {
            int size();
        }

        record Row(byte[] cells) implements Shape {
            public int size() {
                return cells.length + cells[0];
            }
        }

        record Box(short side) implements Shape {
            public int size() {
                return 1000 / side;
            }
        }

        public static void main(String[] arguments) {
            Shape[] shapes = new Shape[arguments.length == 0 ? 3000 : 30_000];
            Arrays.setAll(shapes, i -> i % 2 == 0 ? new Row(new byte[] {(byte) i, 1}) : new Box((short) (i % 1001 - 1)));
            long[] sizes = new long[shapes.length];
            for (int round = 0; round < 2; round++) {
                System.gc();
                IntStream.range(0, shapes.length).parallel().forEach(i -> {
                    Shape shape = shapes[i];
                    sizes[i]++;
                    try {
                        sizes[i] += shape.size() * scale;
                    } catch (ArithmeticException byZero) {
                        sizes[i] -= shape == shapes[i] ? 7 : 11;
                    }
                });
                System.out.println(Arrays.hashCode(sizes));
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        Output stock = Launch.of(Program.class).stock().assertSuccess();
        for (Path jdk : Machine.jdks()) {
            offloads(stock, jdk, "cpu:mirrored", "-XX:+UseG1GC", "-Xmx40g");
            offloads(stock, jdk, "cpu", "-XX:+UseG1GC", "-XX:-UseCompressedOops", "-XX:ActiveProcessorCount=1");
            offloads(stock, jdk, "cpu", "-XX:+UseSerialGC", "-Xcheck:jni", "-Xverify:all");
            offloads(stock, jdk, "cpu:mirrored", "-XX:+UseParallelGC", "-Xmx4g", "-XX:HeapBaseMinAddress=64g", "-Xint");
            offloads(stock, jdk, "cpu", "-XX:+UnlockExperimentalVMOptions", "-XX:+UseEpsilonGC", "-Xlog:disable",
                    "-Xshare:off", "-XX:-UseCompressedClassPointers", "-XX:ObjectAlignmentInBytes=16");
            offloads(stock, jdk, "cpu", "-XX:+UseZGC", "-Xmx256m");
            offloads(stock, jdk, "cpu:mirrored", "-XX:+UseShenandoahGC");
            if (Files.readString(jdk.resolve("release")).contains("JAVA_VERSION=\"25")) {
                offloads(stock, jdk, "cpu:mirrored", "-XX:+UseCompactObjectHeaders");
                offloads(stock, jdk, "cpu", "-XX:+UseCompactObjectHeaders");
                offloads(stock, jdk, "cpu", "-XX:+UseCompactObjectHeaders", "-XX:+UseShenandoahGC");
            }
        }
        standsAside(stock, "Sunda cannot work with -Xcheck:jni", "-XX:+UseShenandoahGC", "-Xcheck:jni");
        Site manyObjects = Launch.of(Program.class, "many").flags("-XX:+UseZGC", "-Xmx256m").compareOn("cpu").sites().get(0);
        Check.that(manyObjects.items().jvm() > 0.9 * manyObjects.items().total(), manyObjects.toString());
        Check.contains(manyObjects.declined(), "under ZGC its data must be arrays of primitives or rows of them");
    }

    private static void offloads(Output stock, Path jdk, String device, String... flags) throws Exception {
        Run run = Launch.of(Program.class).jdk(jdk).flags(flags).on(device);
        run.output().assertSuccess().assertPrintedAs(stock, jdk + " " + List.of(flags));
        run.assertEachSiteOffloaded().items().assertSomeResumed();
    }

    private static void standsAside(Output stock, String reason, String... flags) throws Exception {
        Output output = Launch.of(Program.class).flags(flags).on("cpu").output();
        output.assertSuccess().assertPrintedAs(stock, List.of(flags).toString());
        Check.equal(1L, output.stderr().lines().count(), "lines in <" + output.stderr() + ">");
        Check.contains(output.stderr(), reason);
    }
}
