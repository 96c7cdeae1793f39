/*
 * @test
 * @summary EJML's parallel matrix operations, from its unchanged jars, run on a device and give the same bits
 * @library /lib
 * @build sunda.test.*
 * @compile -cp ${test.class.path}:/usr/share/java/ejml-core.jar:/usr/share/java/ejml-ddense.jar EjmlTest.java
 * @run main EjmlTest
 */
import java.util.Arrays;
import java.util.Random;
import org.ejml.data.DMatrixRMaj;
import org.ejml.dense.row.CommonOps_MT_DDRM;
import org.ejml.dense.row.RandomMatrices_DDRM;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Run;

public class EjmlTest {
    static class Program {
        static final Random RANDOM = new Random(1);

        public static void main(String[] args) {
            // EJML orders its loops differently for narrow and for wide matrices.
            for (int size : new int[] {10, 130}) {
                DMatrixRMaj a = matrix(200, size);
                DMatrixRMaj b = matrix(size, size + 1);
                DMatrixRMaj at = CommonOps_MT_DDRM.transpose(a, null);
                DMatrixRMaj bt = CommonOps_MT_DDRM.transpose(b, null);
                show(CommonOps_MT_DDRM.mult(a, b, null));
                show(CommonOps_MT_DDRM.mult(0.3, a, b, null));
                show(CommonOps_MT_DDRM.multTransA(at, b, null));
                show(CommonOps_MT_DDRM.multTransB(a, bt, null));
                show(CommonOps_MT_DDRM.multTransAB(at, bt, null));
                DMatrixRMaj sum = matrix(200, size + 1);
                CommonOps_MT_DDRM.multAdd(a, b, sum);
                CommonOps_MT_DDRM.multAddTransA(0.7, at, b, sum);
                CommonOps_MT_DDRM.multAddTransB(a, bt, sum);
                CommonOps_MT_DDRM.multAddTransAB(-1.1, at, bt, sum);
                show(sum);
            }
            DMatrixRMaj square = matrix(400, 400);
            CommonOps_MT_DDRM.transpose(square);
            show(square);
        }

        static DMatrixRMaj matrix(int rows, int columns) {
            return RandomMatrices_DDRM.rectangle(rows, columns, -1, 1, RANDOM);
        }

        static void show(DMatrixRMaj matrix) {
            System.out.println(Arrays.hashCode(matrix.data));
        }
    }

    public static void main(String[] args) throws Exception {
        Launch launch = Launch.of("EjmlTest$Program").classPath("/usr/share/java/ejml-core.jar", "/usr/share/java/ejml-ddense.jar");
        for (Run run : launch.compareOnEachDevice()) {
            Check.that(run.assertEachSiteOffloaded().items().device() >= 18 * 200, "not every product was offloaded: " + run.items());
        }
    }
}
