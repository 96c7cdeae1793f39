package programs;

/** A hash of every bit of a job's results, in their order. All NaNs count as one. */
final class Digest {
    private long state;

    Digest add(long value) {
        // Each step is one-to-one, so a single changed value always changes the result.
        state = Long.rotateLeft((state ^ value) * 0x9E3779B97F4A7C15L, 29) + 1;
        return this;
    }

    Digest add(double value) {
        return add(Double.doubleToLongBits(value));
    }

    Digest add(int[]... rows) {
        for (int[] row : rows) {
            for (int value : row) add(value);
        }
        return this;
    }

    Digest add(double[]... rows) {
        for (double[] row : rows) {
            for (double value : row) add(value);
        }
        return this;
    }

    @Override
    public String toString() {
        return Long.toHexString(state);
    }
}
