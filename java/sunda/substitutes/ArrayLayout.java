package sunda.substitutes;

import jdk.internal.misc.Unsafe;

/** Where an array's elements start. */
final class ArrayLayout {
    private ArrayLayout() {
    }

    /** Reflective, because the method returns an int on JDK 17 and a long on 25. */
    static long firstElement(Class<?> arrayClass) {
        try {
            return ((Number) Unsafe.class.getMethod("arrayBaseOffset", Class.class).invoke(Unsafe.getUnsafe(), arrayClass)).longValue();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }
}
