package sunda.substitutes;

import java.util.Collections;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

public final class CollectionsSubstitutes {
    private CollectionsSubstitutes() {
    }

    /** The JDK's generator for this is shared, and has no seed. */
    public static void shuffle(List<?> list) {
        Collections.shuffle(list, ThreadLocalRandom.current());
    }
}
