package programs;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import smile.classification.RandomForest;
import smile.data.DataFrame;
import smile.data.formula.Formula;
import smile.data.vector.IntVector;
import smile.model.cart.SplitRule;

/** Trains a random forest, predicts posteriors, and explains rows with SHAP. */
final class SmileForest extends Job {
    private DataFrame train;
    private DataFrame test;
    private DataFrame explain;
    private int[] predicted;
    private List<double[]> posteriors;
    private double[] shap;

    private static DataFrame frame(int rows, long seed) {
        return DataFrame.of(blobs(rows, 20, 3, 0.5, seed)).add(new IntVector("y", labels(rows, 3)));
    }

    @Override
    void prepare() {
        train = frame(size(3000, 30_000), 2);
        test = frame(size(20_000, 500_000), 3);
        explain = frame(size(100, 800), 4);
    }

    @Override
    void run() {
        int trees = size(48, 128);
        long[] seeds = new Random(5).longs(trees, 2, 1L << 40).toArray();
        var options = new RandomForest.Options(trees, 0, SplitRule.GINI, 12, 100, 5, 1.0, null, seeds, null);
        var forest = RandomForest.fit(Formula.lhs("y"), train, options);
        posteriors = new ArrayList<>();
        predicted = forest.predict(test, posteriors);
        shap = forest.shap(explain);
    }

    /** Each tree has its own seed, so all is steady but the forest's out-of-bag metrics, whose votes are counted in a race. */
    @Override
    void describe(Digest digest) {
        digest.add(predicted).add(shap);
        posteriors.forEach(digest::add);
    }
}
