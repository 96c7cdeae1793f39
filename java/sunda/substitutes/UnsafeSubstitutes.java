package sunda.substitutes;

import jdk.internal.misc.Unsafe;

/** How the JDK makes the bytes of a string that it is about to fill. */
public final class UnsafeSubstitutes {
    private UnsafeSubstitutes() {
    }

    public static Object allocateUninitializedArray(Unsafe unsafe, Class<?> component, int length) {
        return component == byte.class && length >= 0 ? new byte[length] : unsafe.allocateUninitializedArray(component, length);
    }
}
