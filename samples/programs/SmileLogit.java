package programs;

import smile.classification.LogisticRegression;

/** Multinomial logistic regression by L-BFGS, then posteriors for all rows. */
final class SmileLogit extends Job {
    private static final int CLASSES = 10;

    private double[][] x;
    private int[] y;
    private LogisticRegression model;
    private double[][] posteriors;
    private int[] predicted;

    @Override
    void prepare() {
        x = blobs(size(20_000, 500_000), 100, CLASSES, 0.15, 2);
        y = labels(x.length, CLASSES);
    }

    @Override
    void run() {
        model = LogisticRegression.multinomial(x, y, new LogisticRegression.Options(0.1, 1E-9, 30));
        posteriors = new double[x.length][CLASSES];
        predicted = model.predict(x, posteriors);
    }

    @Override
    void describe(Digest digest) {
        digest.add(model.loglikelihood()).add(posteriors).add(predicted);
    }
}
