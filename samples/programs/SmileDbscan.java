package programs;

import smile.clustering.DBSCAN;
import smile.math.distance.EuclideanDistance;

/** DBSCAN of high-dimensional points by linear search. */
final class SmileDbscan extends Job {
    private double[][] x;
    private DBSCAN<double[]> model;

    @Override
    void prepare() {
        x = blobs(size(4000, 20_000), 64, 30, 2, 2);
    }

    @Override
    void run() {
        model = DBSCAN.fit(x, new EuclideanDistance(), 5, 9.5);
    }

    @Override
    void describe(Digest digest) {
        digest.add(model.k()).add(model.group());
    }
}
