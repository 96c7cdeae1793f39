/*
 * @test
 * @summary What must be exact in Math is exact on a device, and -GPUOffloadExactMath keeps the Javadoc's promises
 * @library /lib
 * @build sunda.test.* Rows Precise Elementary MathAccuracy
 * @run main/timeout=900 MathTest
 */
import java.time.Duration;
import java.util.stream.DoubleStream;
import sunda.test.Launch;
import sunda.test.Machine;
import sunda.test.Run;

/** With {@code -Dsunda.samples=N}, measures the errors on that many arguments; the test's log has the figures. */
public class MathTest {
    static class Program {
        static final double[] EDGES = DoubleStream.of(0, Double.MIN_VALUE, 3 * Double.MIN_VALUE, 0.5, 1, 1.5, 2, 3, 7, 1e300,
                Double.MAX_VALUE, Double.POSITIVE_INFINITY, Double.NaN).flatMap(x -> DoubleStream.of(x, -x)).toArray();

        /** Every pair of edge cases comes up as x(i), y(i). */
        static double x(int i) {
            return i < 1000 ? EDGES[i % EDGES.length] : (i - 9000) * 0.013;
        }

        static double y(int i) {
            return i < 1000 ? EDGES[i / EDGES.length % EDGES.length] : i * 7919 % 1000 * 0.01;
        }

        public static void main(String[] args) {
            Rows.show("remainder", Rows.items().mapToDouble(i -> Math.IEEEremainder(x(i), y(i)))); // device
            Rows.show("hypot", Rows.items().mapToDouble(i -> Math.hypot(x(i), y(i)))); // device
            Rows.show("cbrt", Rows.items().mapToDouble(i -> StrictMath.cbrt(x(i)) + (float) Math.cbrt(i * i))); // device
            Rows.show("square", Rows.items().mapToDouble(i -> Math.pow(x(i), 2))); // device
            Rows.show("round", Rows.items().mapToLong(i -> Math.round(x(i)) + Math.round((float) y(i)))); // device
            Rows.show("integers", Rows.items().map(i -> Math.floorMod(-i, 7) + Math.floorDiv(i, -3) + Math.toIntExact(i))); // device
            Rows.show("scale", Rows.items().mapToDouble(i -> Math.scalb(Math.ulp(x(i)), Math.getExponent(y(i))))); // device
            Rows.show("sign", Rows.items().mapToDouble(i -> Math.copySign(Math.nextUp(x(i)), Math.signum(i - 500.0)))); // device
            Rows.show("bits", Rows.items().mapToLong(i -> bits(i * 0x9E3779B97F4A7C15L, x(i)))); // device
            Rows.show("strict", Rows.items().mapToDouble(i -> StrictMath.exp(x(i)) + StrictMath.pow(y(i), x(i)))); // device
            Rows.show("sine", Rows.items().mapToDouble(i -> StrictMath.sin(x(i) % 1e5) + StrictMath.log(y(i)))); // device
        }

        static long bits(long n, double x) {
            return Long.rotateLeft(n, Long.bitCount(n)) + Long.highestOneBit(n) + Integer.reverse((int) n) + Long.divideUnsigned(n, 10)
                    + Double.doubleToLongBits(x) + Float.hashCode((float) x) + Double.compare(x, 0);
        }
    }

    public static void main(String[] args) throws Exception {
        Rows.check(Program.class);
        for (String device : Machine.devices()) {
            if (device.equals("cpu:mirrored")) continue;
            Launch launch = Launch.of(MathAccuracy.class, System.getProperty("sunda.samples", "1500"));
            Run run = launch.switches("-GPUOffloadExactMath").limit(Duration.ofHours(1)).on(device);
            System.out.println(device + "\n" + run.output().assertSuccess().stdout());
            run.items().assertExactly(run.items().total(), 0, 0);
        }
    }
}
