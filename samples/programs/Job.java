package programs;

import java.util.Random;

/**
 * A whole job through a library's public API, on seeded input. {@code Job NAME small|full} runs it twice, and prints
 * {@code NAME MILLISECONDS DIGEST} each time.
 */
public abstract class Job {
    private boolean full;

    /** Makes the input. */
    abstract void prepare();

    /** The part that is timed. */
    abstract void run() throws Exception;

    /** Adds the results of the last run. */
    abstract void describe(Digest digest);

    final int size(int small, int large) {
        return full ? large : small;
    }

    /** The groups of the rows of {@link #blobs}. */
    static int[] labels(int rows, int groups) {
        int[] labels = new int[rows];
        for (int i = 0; i < rows; i++) labels[i] = i % groups;
        return labels;
    }

    /** Row i is drawn round centre i % groups. The centres do not depend on the seed. */
    static double[][] blobs(int rows, int columns, int groups, double spread, long seed) {
        Random places = new Random(1);
        double[][] centres = new double[groups][columns];
        for (double[] centre : centres) {
            for (int j = 0; j < columns; j++) centre[j] = spread * places.nextGaussian();
        }
        Random noise = new Random(seed);
        double[][] x = new double[rows][columns];
        for (int i = 0; i < rows; i++) {
            for (int j = 0; j < columns; j++) x[i][j] = centres[i % groups][j] + noise.nextGaussian();
        }
        return x;
    }

    public static void main(String[] args) throws Exception {
        if (args.length != 2 || !args[1].matches("small|full")) throw new IllegalArgumentException("usage: Job NAME small|full");
        Job job = (Job) Class.forName("programs." + args[0]).getDeclaredConstructor().newInstance();
        job.full = args[1].equals("full");
        job.prepare();
        for (int round = 0; round < 2; round++) {
            long start = System.nanoTime();
            job.run();
            long millis = (System.nanoTime() - start) / 1_000_000;
            Digest digest = new Digest();
            job.describe(digest);
            System.out.println(args[0] + " " + millis + " " + digest);
        }
    }
}
