package sunda.substitutes;

/** A constant's hash code without the store that caches it on JDK 25, so that a look-up writes nothing. */
public final class EnumSubstitutes {
    private EnumSubstitutes() {
    }

    public static int hashCode(Enum<?> constant) {
        return ObjectSubstitutes.hashCode(constant);
    }
}
