/*
 * @test
 * @summary Lambdas that call Commons Math, from its unchanged jar, run on a device and give the same bits
 * @library /lib
 * @build sunda.test.* Rows
 * @compile -cp ${test.class.path}:/usr/share/java/commons-math3.jar CommonsMathTest.java
 * @run main CommonsMathTest
 */
import java.util.Random;
import java.util.stream.Stream;
import org.apache.commons.math3.analysis.polynomials.PolynomialFunction;
import org.apache.commons.math3.complex.Complex;
import org.apache.commons.math3.distribution.NormalDistribution;
import org.apache.commons.math3.geometry.euclidean.threed.Vector3D;
import org.apache.commons.math3.ml.distance.CanberraDistance;
import org.apache.commons.math3.ml.distance.DistanceMeasure;
import org.apache.commons.math3.ml.distance.EuclideanDistance;
import org.apache.commons.math3.ml.distance.ManhattanDistance;
import org.apache.commons.math3.special.Gamma;
import org.apache.commons.math3.util.FastMath;

public class CommonsMathTest {
    static class Program {
        public static void main(String[] args) {
            Random random = new Random(1);
            double[][] points = Stream.generate(() -> random.doubles(16).toArray()).limit(100).toArray(double[][]::new);
            DistanceMeasure[] measures = {new EuclideanDistance(), new ManhattanDistance(), new CanberraDistance()};
            PolynomialFunction polynomial = new PolynomialFunction(points[0]);
            NormalDistribution normal = new NormalDistribution(1, 2);
            Rows.show("exp", Rows.items().mapToDouble(i -> FastMath.exp(i * 1e-3) + FastMath.log(i + 1))); // device
            Rows.show("sin", Rows.items().mapToDouble(i -> FastMath.sin(i) * FastMath.atan2(i, 999))); // device
            Rows.show("pow", Rows.items().mapToDouble(i -> FastMath.pow(i, 0.37) + FastMath.tanh(i * 1e-4))); // device
            Rows.show("distance", Rows.items().mapToDouble(i -> measures[i % 3].compute(points[i % 100], points[i % 97]))); // device
            Rows.show("escape", Rows.items().map(i -> escape(new Complex(i % 200 * 0.015 - 2, i / 200 * 0.01)))); // device
            Rows.show("complex", Rows.items().mapToObj(i -> new Complex(i, 1).sqrt().divide(Complex.I)).toList().hashCode()); // device
            Rows.show("vector", Rows.items().mapToDouble(i -> new Vector3D(i, 1, 2).crossProduct(Vector3D.PLUS_J).getNorm())); // device
            Rows.show("polynomial", Rows.items().mapToDouble(i -> polynomial.value(i * 1e-4))); // device
            Rows.show("gamma", Rows.items().mapToDouble(i -> Gamma.logGamma(0.1 + i * 1e-3))); // device
            Rows.show("normal", Rows.items().mapToDouble(i -> normal.cumulativeProbability(i * 1e-3 - 9))); // device
        }

        static int escape(Complex c) {
            Complex z = Complex.ZERO;
            int steps = 0;
            for (; steps < 300 && z.abs() < 2; steps++) z = z.multiply(z).add(c);
            return steps;
        }
    }

    public static void main(String[] args) throws Exception {
        Rows.check(Program.class, "/usr/share/java/commons-math3.jar");
    }
}
