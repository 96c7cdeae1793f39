package sunda.runtime;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.Map;
import jdk.internal.misc.Unsafe;

/** The private fields of the JDK's stream objects, by name. The JDK has no other way to say what a stream is made of. */
public final class Fields {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final ClassValue<Map<String, Long>> OFFSETS = new ClassValue<>() {
        @Override
        protected Map<String, Long> computeValue(Class<?> type) {
            Map<String, Long> offsets = new HashMap<>(type == Object.class ? Map.of() : get(type.getSuperclass()));
            for (Field field : type.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers())) {
                    offsets.put(field.getName(), UNSAFE.objectFieldOffset(field));
                }
            }
            return offsets;
        }
    };

    private Fields() {
    }

    public static boolean has(Class<?> type, String name) {
        return OFFSETS.get(type).containsKey(name);
    }

    @SuppressWarnings("unchecked")
    public static <T> T reference(Object holder, String name) {
        return (T) UNSAFE.getReference(holder, offset(holder, name));
    }

    public static boolean booleanOf(Object holder, String name) {
        return UNSAFE.getBoolean(holder, offset(holder, name));
    }

    public static int intOf(Object holder, String name) {
        return UNSAFE.getInt(holder, offset(holder, name));
    }

    /** Also the bits of a double. */
    public static long longOf(Object holder, String name) {
        return UNSAFE.getLong(holder, offset(holder, name));
    }

    public static void setInt(Object holder, String name, int value) {
        UNSAFE.putInt(holder, offset(holder, name), value);
    }

    /** Also the bits of a double. */
    public static void setLong(Object holder, String name, long value) {
        UNSAFE.putLong(holder, offset(holder, name), value);
    }

    /** Another object of the class of a lambda that captures one reference. */
    @SuppressWarnings("unchecked")
    public static <T> T lambdaLike(Object lambda, Object captured) {
        try {
            Object copy = UNSAFE.allocateInstance(lambda.getClass());
            UNSAFE.putReference(copy, offset(lambda, "arg$1"), captured);
            return (T) copy;
        } catch (InstantiationException e) {
            throw new InternalError("Sunda cannot copy a " + lambda.getClass().getName(), e);
        }
    }

    private static long offset(Object holder, String name) {
        Long offset = OFFSETS.get(holder.getClass()).get(name);
        if (offset == null) {
            throw new InternalError("Sunda does not know this JDK: " + holder.getClass().getName() + " has no field " + name);
        }
        return offset;
    }
}
