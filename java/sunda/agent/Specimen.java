package sunda.agent;

import java.io.IOException;
import java.util.function.IntSupplier;

/** A class of known contents, on which the agent tests its reading of HotSpot's structures. */
final class Specimen {
    private static long shared = 0x0123_4567_89AB_CDEFL;

    private final short own = -12_345;
    private final Object self = this;

    /** Has every optional part that HotSpot keeps behind the exception table: an annotation, a signature, a throws. */
    @Deprecated
    <T> IntSupplier everyPart(T[] values) throws IOException {
        try {
            return () -> values.length;
        } catch (IllegalStateException marker) {
            throw new IOException(marker);
        }
    }
}
