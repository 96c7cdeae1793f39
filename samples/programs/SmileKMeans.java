package programs;

import smile.clustering.CentroidClustering;
import smile.clustering.KMeans;
import smile.math.MathEx;

/** A codebook by k-means++ seeding and Lloyd iterations. */
final class SmileKMeans extends Job {
    private double[][] x;
    private CentroidClustering<double[], double[]> model;

    @Override
    void prepare() {
        x = blobs(size(20_000, 200_000), 64, 40, 0.5, 2);
    }

    @Override
    void run() {
        MathEx.setSeed(7);
        model = KMeans.lloyd(x, size(64, 128), size(10, 20));
    }

    /** Without each cluster's size and distortion: Smile adds those up in a race. Nothing else depends on them. */
    @Override
    void describe(Digest digest) {
        digest.add(model.centers()).add(model.group()).add(model.proximity()).add(model.distortion());
    }
}
