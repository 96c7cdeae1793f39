/*
 * @test
 * @summary The Vector API's operations run on a device, and an item can resume between them
 * @library /lib
 * @modules jdk.incubator.vector
 * @build sunda.test.* Rows
 * @compile -nowarn VectorApiTest.java
 * @run main VectorApiTest
 */
import java.nio.file.Path;
import java.util.List;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorShuffle;
import jdk.incubator.vector.VectorSpecies;
import sunda.test.Launch;
import sunda.test.Machine;

public class VectorApiTest {
    static class Program {
        static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_256;
        static final VectorSpecies<Integer> INTS = IntVector.SPECIES_128;
        static final VectorShuffle<Integer> BACKWARDS = VectorShuffle.fromValues(INTS, 3, 2, 1, 0);
        static final float[] X = new float[Rows.SIZE + 64];
        static final int[] N = new int[Rows.SIZE + 64];
        static final byte[] B = new byte[Rows.SIZE + 64];

        public static void main(String[] args) {
            for (int i = 0; i < X.length; i++) {
                N[i] = i * 0x9E3779B1 >> 8;
                X[i] = N[i] % 16;
                B[i] = (byte) N[i];
            }
            Rows.show("fma", Rows.items().mapToDouble(i -> dot(i, -1))); // device
            Rows.show("resumed", Rows.items().mapToDouble(i -> dot(i, 5 + i % 1000))); // resumes
            Rows.show("masks", Rows.items().map(i -> masked(i))); // device
            Rows.show("shuffles", Rows.items().map(i -> ints(i).rearrange(BACKWARDS).sub(ints(i + 1)).lane(1))); // device
            Rows.show("conversions", Rows.items().mapToDouble(i -> converted(i))); // device
            Rows.show("bits", Rows.items().mapToLong(i -> reinterpreted(i))); // device
            int[] out = new int[4 * Rows.SIZE];
            VectorSpecies<Integer> captured = args.length == 0 ? INTS : null;
            Rows.items().forEach(i -> IntVector.broadcast(captured, i).max(ints(i)).intoArray(out, 4 * i)); // device
            Rows.show("stores", java.util.Arrays.hashCode(out));
            Rows.show("outside", Rows.items().map(i -> orZero(i % 1000 == 9 ? N.length - 2 : i))); // resumes
        }

        static IntVector ints(int i) {
            return IntVector.fromArray(INTS, N, i);
        }

        /** Small integers, so that every order of adding is exact. */
        static float dot(int i, int exitAt) {
            FloatVector total = FloatVector.zero(FLOATS);
            for (int k = 0; k < 32; k += FLOATS.length()) {
                total = FloatVector.fromArray(FLOATS, X, i + k).fma(FloatVector.fromArray(FLOATS, X, k), total);
                if (k == exitAt) Thread.yield();
            }
            return total.reduceLanes(VectorOperators.ADD);
        }

        static int masked(int i) {
            VectorMask<Integer> negative = ints(i).compare(VectorOperators.LT, 0);
            IntVector some = IntVector.fromArray(INTS, N, i + 5, INTS.indexInRange(0, i % 5));
            return ints(i).add(7, negative).blend(some, negative.not()).reduceLanes(VectorOperators.XOR) + negative.trueCount();
        }

        static double converted(int i) {
            ByteVector nibbles = ByteVector.fromArray(ByteVector.SPECIES_128, B, i).lanewise(VectorOperators.LSHR, 4).sub((byte) 8);
            FloatVector high = (FloatVector) nibbles.castShape(FLOATS, 1);
            return ((DoubleVector) high.convert(VectorOperators.F2D, 0)).abs().sqrt().reduceLanes(VectorOperators.MAX);
        }

        static long reinterpreted(int i) {
            ShortVector halves = ints(i).reinterpretAsShorts().neg();
            LongVector pairs = halves.reinterpretAsLongs();
            return pairs.mul(3).reduceLanes(VectorOperators.ADD);
        }

        static int orZero(int i) {
            try {
                return ints(i).lane(3);
            } catch (IndexOutOfBoundsException e) {
                return 0;
            }
        }
    }

    public static void main(String[] args) throws Exception {
        for (Path jdk : Machine.jdks()) {
            Launch launch = Launch.of(Program.class).jdk(jdk).flags("--add-modules=jdk.incubator.vector");
            Rows.check(Path.of(System.getProperty("test.file")), List.of(launch.compareOn("cpu:mirrored")), jdk);
        }
    }
}
