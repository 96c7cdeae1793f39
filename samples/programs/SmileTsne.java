package programs;

import smile.manifold.TSNE;
import smile.math.MathEx;

/** Exact t-SNE of 50-dimensional points. */
final class SmileTsne extends Job {
    private double[][] x;
    private TSNE embedding;

    @Override
    void prepare() {
        x = blobs(size(800, 5000), 50, 10, 2, 2);
    }

    @Override
    void run() {
        MathEx.setSeed(7);
        embedding = TSNE.fit(x, new TSNE.Options(2, 20, 200, 12, 300));
    }

    @Override
    void describe(Digest digest) {
        digest.add(embedding.coordinates()).add(embedding.cost());
    }
}
