package sunda.substitutes;

import java.util.Spliterator;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;

/** Makes the empty stream a used-up range. The two results of {@code range} then have one shape, and stay in registers. */
public final class IntStreamSubstitutes {
    private IntStreamSubstitutes() {
    }

    public static IntStream empty() {
        Spliterator.OfInt range = IntStream.range(-1, 0).spliterator();
        range.tryAdvance((int only) -> { });
        return StreamSupport.intStream(range, false);
    }
}
