package sunda.substitutes;

import jdk.internal.misc.Unsafe;

/** A string's hash code without the store that caches it, so that a look-up writes nothing. */
public final class StringSubstitutes {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long HASH = UNSAFE.objectFieldOffset(String.class, "hash");

    private StringSubstitutes() {
    }

    public static int hashCode(String text) {
        int hash = UNSAFE.getInt(text, HASH);
        if (hash == 0) {
            for (int i = 0; i < text.length(); i++) hash = 31 * hash + text.charAt(i);
        }
        return hash;
    }
}
