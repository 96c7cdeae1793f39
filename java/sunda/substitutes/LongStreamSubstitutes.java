package sunda.substitutes;

import java.util.Spliterator;
import java.util.stream.LongStream;
import java.util.stream.StreamSupport;

/** Makes the empty stream a used-up range. The two results of {@code range} then have one shape, and stay in registers. */
public final class LongStreamSubstitutes {
    private LongStreamSubstitutes() {
    }

    public static LongStream empty() {
        Spliterator.OfLong range = LongStream.range(-1, 0).spliterator();
        range.tryAdvance((long only) -> { });
        return StreamSupport.longStream(range, false);
    }
}
