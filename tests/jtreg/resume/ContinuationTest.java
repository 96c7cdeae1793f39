/*
 * @test
 * @summary Continuations verify at any bytecode of real methods, and do what their originals do
 * @library /lib
 * @build sunda.test.* Continuations Frames Sweep
 * @run main ContinuationTest
 */
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Machine;

public class ContinuationTest {
    /** Only what a class file of Java 5 may hold, since the test relabels it as one. */
    private static final String AWKWARD = """
        import java.util.*;
        public class Awkward {
            static Object joins(boolean flag, int n) {
                AbstractList<Object> list = flag ? new ArrayList<Object>() : new LinkedList<Object>();
                Number[] numbers = flag ? new Integer[n] : new Double[n];
                CharSequence text = flag ? new StringBuilder() : new StringBuffer();
                Object nothing = null;
                do {
                    list.add(new AbstractMap.SimpleEntry<Object, Object>(new StringBuilder(n > 2 ? "a" : "b"), numbers[n].intValue()));
                    synchronized (list) {
                        try { n -= text.length(); } catch (IllegalStateException | ArithmeticException e) { nothing = e.getCause(); }
                    }
                } while (n > 0);
                return nothing;
            }

            static Object loopAmongArguments(int n, long[] sums) {
                return new AbstractMap.SimpleEntry<Object, Object>(sums[0]++, new StringBuilder(switch (n) {
                    case 1, 2, 3 -> { while (n < 9) n += n; yield n; }
                    case 1000 -> { try { yield 1 / n; } finally { sums[1] = n; } }
                    default -> 0;
                }));
            }
        }""";

    static Path compile(String name, String source) throws Exception {
        Path folder = Files.createDirectories(Path.of(name)).toAbsolutePath();
        Path file = Files.writeString(folder.resolve(name + ".java"), source);
        Check.equal(0, ToolProvider.findFirst("javac").orElseThrow().run(System.out, System.err, file.toString()), "javac");
        return folder;
    }

    /** Too long for peeling, with more locals than one byte can number, and a loop whose copy needs far jumps. */
    static String longMethod() {
        String locals = IntStream.range(0, 150).mapToObj(i -> "long v" + i + " = n;").collect(Collectors.joining());
        String steps = IntStream.range(0, 1200).mapToObj(i -> "if (n == " + i + ") v" + i % 150 + "++;").collect(Collectors.joining());
        return "public class Lengthy { static long run(int n) {" + locals + "while (n-- > 0) {" + steps + "} return v149; } }";
    }

    static void sweep(Launch launch, int atLeast) throws Exception {
        String output = launch.flags("-Xverify:all", "-XX:TieredStopAtLevel=1").on("cpu").output().assertSuccess().stdout();
        Check.that(output.startsWith("verified ") && Integer.parseInt(output.trim().substring(9)) >= atLeast, output);
    }

    public static void main(String[] args) throws Exception {
        for (Path jdk : Machine.jdks()) {
            Launch.of("Frames").jdk(jdk).flags("-Xverify:all", "-Xcheck:jni").on("cpu").output().assertSuccess();
        }

        Path awkward = compile("Awkward", AWKWARD);
        byte[] classFile = Files.readAllBytes(awkward.resolve("Awkward.class"));
        classFile[7] = 49;
        Files.write(awkward.resolve("Awkward.class"), classFile);
        sweep(Launch.of("Sweep", "1", "Awkward", "Frames", "Frames$Pupil", "Frames$Pair").classPath(awkward.toString()), 500);
        sweep(Launch.of("Sweep", "797", "Lengthy").classPath(compile("Lengthy", longMethod()).toString()), 10);

        List<String> real = List.of("7", "java.util.ArrayList", "java.util.HashMap", "java.util.HashMap$TreeNode", "java.util.Comparator",
                "java.util.concurrent.ConcurrentHashMap", "java.util.stream.Collectors", "java.lang.ClassLoader", "java.math.BigInteger",
                "org.apache.commons.math3.linear.EigenDecomposition", "org.apache.commons.math3.linear.BlockRealMatrix",
                "org.ejml.dense.row.decomposition.svd.SvdImplicitQrDecompose_DDRM");
        sweep(Launch.of("Sweep", real.toArray(String[]::new))
                .classPath("/usr/share/java/commons-math3.jar", "/usr/share/java/ejml-core.jar", "/usr/share/java/ejml-ddense.jar"), 3000);
    }
}
