package sunda.runtime;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import jdk.internal.misc.Unsafe;

/** The private fields of the JDK's stream objects, by name. The JDK has no other way to say what a stream is made of. */
public final class Fields {
    /** The first fields of a lambda. */
    private static final List<String> CAPTURED = List.of("arg$1", "arg$2", "arg$3");
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final ClassValue<Map<String, Member>> MEMBERS = new ClassValue<>() {
        @Override
        protected Map<String, Member> computeValue(Class<?> type) {
            Map<String, Member> members = new HashMap<>(type == Object.class ? Map.of() : get(type.getSuperclass()));
            for (Field field : type.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers())) {
                    members.put(field.getName(), new Member(UNSAFE.objectFieldOffset(field), field.getType()));
                }
            }
            return members;
        }
    };

    private Fields() {
    }

    public static boolean has(Class<?> type, String name) {
        return MEMBERS.get(type).containsKey(name);
    }

    /** As it is declared. */
    public static Class<?> typeOf(Object holder, String name) {
        return member(holder, name).type;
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

    public static void setReference(Object holder, String name, Object value) {
        UNSAFE.putReference(holder, offset(holder, name), value);
    }

    /** What a lambda has captured as this type, after so many others of it. Null if there is none. */
    public static <T> T captured(Object lambda, Class<?> type, int skipped) {
        int left = skipped;
        for (String name : CAPTURED) {
            if (has(lambda.getClass(), name) && typeOf(lambda, name) == type && left-- == 0) {
                return reference(lambda, name);
            }
        }
        return null;
    }

    /** Another object of the class of a lambda that captures so many references. */
    public static <T> T lambdaLike(Object lambda, Object... captured) {
        T copy = allocateLike(lambda);
        for (int k = 0; k < captured.length; k++) {
            setReference(copy, CAPTURED.get(k), captured[k]);
        }
        return copy;
    }

    /** For an object whose fields are references, ints and booleans, and have different names. */
    public static <T> T copyOf(T original) {
        T copy = allocateLike(original);
        for (Member member : MEMBERS.get(original.getClass()).values()) {
            if (member.type == int.class) {
                UNSAFE.putInt(copy, member.offset, UNSAFE.getInt(original, member.offset));
            } else if (member.type == boolean.class) {
                UNSAFE.putBoolean(copy, member.offset, UNSAFE.getBoolean(original, member.offset));
            } else if (!member.type.isPrimitive()) {
                UNSAFE.putReference(copy, member.offset, UNSAFE.getReference(original, member.offset));
            }
        }
        return copy;
    }

    @SuppressWarnings("unchecked")
    private static <T> T allocateLike(Object original) {
        try {
            return (T) UNSAFE.allocateInstance(original.getClass());
        } catch (InstantiationException e) {
            throw new InternalError("Sunda cannot copy a " + original.getClass().getName(), e);
        }
    }

    private static long offset(Object holder, String name) {
        return member(holder, name).offset;
    }

    private static Member member(Object holder, String name) {
        Member member = MEMBERS.get(holder.getClass()).get(name);
        if (member == null) {
            throw new InternalError("Sunda does not know this JDK: " + holder.getClass().getName() + " has no field " + name);
        }
        return member;
    }

    private record Member(long offset, Class<?> type) {
    }
}
