package sunda.agent;

import java.lang.invoke.CallSite;
import java.lang.invoke.LambdaMetafactory;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleInfo;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;

/** Links a call site of {@link LambdaMetafactory} as the JVM would. The agent adds its static arguments in order. */
final class LambdaSite {
    private final MethodHandles.Lookup caller;
    private final List<Object> arguments = new ArrayList<>();

    LambdaSite(MethodHandles.Lookup caller) {
        this.caller = caller;
    }

    void addInt(int value) {
        arguments.add(value);
    }

    void addClass(String name) throws ClassNotFoundException {
        arguments.add(classNamed(name));
    }

    void addMethodType(String descriptor) {
        arguments.add(methodType(descriptor));
    }

    void addMethodHandle(int kind, String ownerName, String name, String descriptor)
            throws ReflectiveOperationException {
        Class<?> owner = classNamed(ownerName);
        MethodType type = methodType(descriptor);
        switch (kind) {
            case MethodHandleInfo.REF_invokeStatic:
                arguments.add(caller.findStatic(owner, name, type));
                break;
            case MethodHandleInfo.REF_invokeSpecial:
                arguments.add(caller.findSpecial(owner, name, type, caller.lookupClass()));
                break;
            case MethodHandleInfo.REF_newInvokeSpecial:
                arguments.add(caller.findConstructor(owner, type));
                break;
            default:
                arguments.add(caller.findVirtual(owner, name, type));
                break;
        }
    }

    /** Gives the class of the site's instances. The only way to learn it is to make one, which runs no user code. */
    Class<?> link(boolean alternative, String name, String descriptor) throws Throwable {
        MethodType type = methodType(descriptor);
        CallSite site = alternative
                ? LambdaMetafactory.altMetafactory(caller, name, type, arguments.toArray())
                : LambdaMetafactory.metafactory(caller, name, type, (MethodType) arguments.get(0),
                        (MethodHandle) arguments.get(1), (MethodType) arguments.get(2));
        Object[] zeros = new Object[type.parameterCount()];
        for (int i = 0; i < zeros.length; i++) {
            if (type.parameterType(i).isPrimitive()) {
                zeros[i] = Array.get(Array.newInstance(type.parameterType(i), 1), 0);
            }
        }
        return site.getTarget().invokeWithArguments(zeros).getClass();
    }

    private Class<?> classNamed(String name) throws ClassNotFoundException {
        return Class.forName(name.replace('/', '.'), false, caller.lookupClass().getClassLoader());
    }

    private MethodType methodType(String descriptor) {
        return MethodType.fromMethodDescriptorString(descriptor, caller.lookupClass().getClassLoader());
    }
}
