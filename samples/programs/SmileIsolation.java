package programs;

import smile.anomaly.IsolationForest;

/** Fits an isolation forest, and scores a day of events. */
final class SmileIsolation extends Job {
    private static final int SAMPLES = 2000;

    private double[][] train;
    private double[][] events;
    private IsolationForest forest;
    private double[] scores;

    @Override
    void prepare() {
        train = blobs(2000, 16, 4, 2, 2);
        events = blobs(size(15_000, 800_000), 16, 4, 2, 3);
    }

    @Override
    void run() {
        forest = IsolationForest.fit(train);
        scores = forest.score(events);
    }

    /**
     * A tree draws from the generator of whichever thread builds it, so no two runs have the same forest, even on the stock JVM.
     * What is steady is that a score has the bits that this forest gives outside a stream. A sample keeps that check out of the
     * process's time.
     */
    @Override
    void describe(Digest digest) {
        double sum = 0;
        for (double score : scores) sum += score;
        double mean = sum / scores.length;
        if (!(mean > 0.3 && mean < 0.6)) throw new AssertionError("the mean score is " + mean);
        for (int i = 0; i < events.length; i += events.length / SAMPLES) {
            digest.add(Double.doubleToLongBits(scores[i]) ^ Double.doubleToLongBits(forest.score(events[i])));
        }
        digest.add(scores.length).add(forest.size());
    }
}
