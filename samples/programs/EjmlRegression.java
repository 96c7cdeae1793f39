package programs;

import java.util.Random;
import org.ejml.data.DMatrixRMaj;
import org.ejml.dense.row.CommonOps_MT_DDRM;
import org.ejml.dense.row.RandomMatrices_DDRM;
import org.ejml.dense.row.factory.DecompositionFactory_MT_DDRM;
import org.ejml.dense.row.factory.LinearSolverFactory_MT_DDRM;

/** Least squares by QR, ridge by Cholesky and the principal components, with the threaded classes of EJML. */
final class EjmlRegression extends Job {
    private static final int TARGETS = 4;

    private DMatrixRMaj x;
    private DMatrixRMaj y;
    private DMatrixRMaj leastSquares;
    private DMatrixRMaj ridge;
    private double[] eigenvalues;

    @Override
    void prepare() {
        x = new DMatrixRMaj(blobs(size(3000, 12_000), size(450, 1200), 10, 1, 2));
        y = RandomMatrices_DDRM.rectangle(x.numRows, TARGETS, new Random(3));
    }

    @Override
    void run() {
        int d = x.numCols;
        leastSquares = new DMatrixRMaj(d, TARGETS);
        var qr = LinearSolverFactory_MT_DDRM.qr(x.numRows, d);
        qr.setA(x.copy());
        qr.solve(y.copy(), leastSquares);

        DMatrixRMaj transposed = CommonOps_MT_DDRM.transpose(x, null);
        DMatrixRMaj gram = CommonOps_MT_DDRM.mult(transposed, x, new DMatrixRMaj(d, d));
        DMatrixRMaj moments = CommonOps_MT_DDRM.mult(transposed, y, new DMatrixRMaj(d, TARGETS));
        for (int i = 0; i < d; i++) gram.add(i, i, 1);
        ridge = new DMatrixRMaj(d, TARGETS);
        var cholesky = LinearSolverFactory_MT_DDRM.chol(d);
        cholesky.setA(gram.copy());
        cholesky.solve(moments, ridge);

        var components = DecompositionFactory_MT_DDRM.eig(d, false, true);
        components.decompose(gram);
        eigenvalues = new double[d];
        for (int i = 0; i < d; i++) eigenvalues[i] = components.getEigenvalue(i).real;
    }

    @Override
    void describe(Digest digest) {
        digest.add(leastSquares.data, ridge.data, eigenvalues);
    }
}
