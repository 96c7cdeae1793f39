package sunda.runtime;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;
import jdk.internal.access.JavaLangAccess;
import jdk.internal.access.SharedSecrets;

/** Gives a continuation its original's rights. The agent calls both methods. */
final class ResumeLinking {
    private static final int HIDDEN_NESTMATE = 3;

    private static final int GETSTATIC = 178;
    private static final int PUTSTATIC = 179;
    private static final int GETFIELD = 180;
    private static final int PUTFIELD = 181;
    private static final int INVOKESPECIAL = 183;
    private static final int INVOKESTATIC = 184;

    private ResumeLinking() {}

    /** Initialises the class too, so that it is verified now rather than in the middle of an item. */
    static Class<?> define(Class<?> original, String name, byte[] classFile) {
        JavaLangAccess access = SharedSecrets.getJavaLangAccess();
        ClassLoader loader = original.getClassLoader();
        return access.defineClass(loader, original, name, classFile, loader == null ? null : access.protectionDomain(original), true,
                HIDDEN_NESTMATE, access.classData(original));
    }

    /**
     * The method handle for one of the bridges that native/resume/borrowing.h describes.
     *
     * @param original has the rights of the class whose code the continuation holds
     * @param trusted may also set final fields
     * @param className the one that the instruction names; empty for the original's own
     */
    static MethodHandle handle(Lookup original, Lookup trusted, int opcode, String className, String name, String descriptor)
            throws ReflectiveOperationException {
        ClassLoader loader = original.lookupClass().getClassLoader();
        Class<?> holder = className.isEmpty() ? original.lookupClass() : Class.forName(className.replace('/', '.'), false, loader);
        MethodType type = MethodType.fromMethodDescriptorString(opcode <= PUTFIELD ? "()" + descriptor : descriptor, loader);
        MethodHandle handle = switch (opcode) {
            case GETSTATIC -> trusted.findStaticGetter(holder, name, type.returnType());
            case PUTSTATIC -> trusted.findStaticSetter(holder, name, type.returnType());
            case GETFIELD -> trusted.findGetter(holder, name, type.returnType());
            case PUTFIELD -> trusted.findSetter(holder, name, type.returnType());
            case INVOKESPECIAL -> original.findSpecial(holder, name, type, original.lookupClass());
            case INVOKESTATIC -> original.findStatic(holder, name, type);
            default -> trusted.findVirtual(holder, name, type);
        };
        return handle.asFixedArity().asType(handle.type().erase());
    }
}
