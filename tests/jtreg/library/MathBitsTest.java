/*
 * @test
 * @summary Math and StrictMath have the running JVM's bits on a device, whatever code that JVM runs for them
 * @library /lib
 * @build sunda.test.*
 * @compile ../../cases/MathBits.java
 * @run main/timeout=3600 MathBitsTest
 */
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.IntStream;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Machine;
import sunda.test.Run;

/** With {@code -Dsunda.samples=N}, tries each function on that many arguments. */
public class MathBitsTest {
    static final int SIZE = 20_000;

    static class Usual {
        public static void main(String[] args) {
            System.out.println(Arrays.hashCode(IntStream.range(0, SIZE).parallel()
                    .mapToDouble(i -> Math.exp(i * -0.01) + Math.log(i + 1) + Math.sin(i - 99) + Math.pow(i, 0.3)).toArray()));
        }
    }

    /** Items leave from within the translations: in a constructor, which cannot be resumed, and after a store. */
    static class Unusual {
        record Angle(double sine) {
            Angle {
                sine = Math.sin(sine);
            }
        }

        public static void main(String[] args) {
            double[] sums = new double[SIZE];
            IntStream.range(0, SIZE).parallel().forEach(i -> {
                sums[i] += new Angle(i * 1e7).sine();
                sums[i] += Math.exp(-i * 0.05) + Math.log(i * Double.MIN_VALUE + Double.MIN_VALUE);
            });
            System.out.println(Arrays.hashCode(sums));
        }
    }

    static void check(Launch launch) throws Exception {
        Run run = launch.limit(Duration.ofHours(1)).compareOn("cpu");
        Check.that(!run.output().stdout().contains("differs"), run.output().stdout());
        run.items().assertOffloaded();
    }

    public static void main(String[] args) throws Exception {
        for (Path jdk : Machine.jdks()) {
            check(Launch.of("MathBits", System.getProperty("sunda.samples", "20000")).jdk(jdk));
            check(Launch.of("MathBits", "20000", "exp", "root", "sin", "tanh").jdk(jdk)
                    .flags("-XX:+UnlockDiagnosticVMOptions", "-XX:-UseLibmIntrinsic"));
            for (String flag : new String[] {"-Xint", "-XX:UseAVX=0", "-Xverify:all"}) {
                check(Launch.of("MathBits", "20000", "exp", "log", "asin").jdk(jdk).flags(flag));
            }
        }
        for (Run run : Launch.of(Usual.class).compareOnEachDevice()) {
            run.items().assertOffloaded();
            Check.equal(1, run.sites().get(0).json().get("compilations").getAsInt(), "compilations for usual arguments");
        }
        for (Run run : Launch.of(Unusual.class).compareOnEachDevice()) run.items().assertDeviceShareAbove(0.9);
    }
}
