package sunda.runtime;

import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;

/** The agent's side of sunda.jar, which finds this class by reflection. Only the JDK's types pass between them. */
public final class Api {
    static {
        Placement.apiIsUsed = true;
    }

    private Api() {
    }

    /** Each device's name and then its description. */
    public static native String[] devices();

    /** Places this thread's streams, until the result is run. A null device is the JVM. Null if there is no such device. */
    public static Runnable place(String device, double deviceShare) {
        long address = device == null ? Placement.JVM : deviceNamed(device);
        if (device != null && address == 0) {
            return null;
        }
        Placement outer = Placement.CHOSEN.get();
        Placement.CHOSEN.set(Placement.split(address, deviceShare));
        return () -> Placement.CHOSEN.set(outer);
    }

    /** For each site its name, its calls, its items on a device, resumed and on the JVM, and why it is declined, or null. */
    public static native String[] sites();

    /** Zero if there is none. */
    private static native long deviceNamed(String name);

    /** Called by the agent, for a class that mentions sunda.Offload: what that says of a function's body, or null. */
    private static Boolean offloadOf(Class<?> owner, String body) throws ReflectiveOperationException {
        String name = body.startsWith("lambda$") ? body.split("\\$")[1] : body;
        for (Method method : owner.getDeclaredMethods()) {
            Boolean wish = method.getName().equals(name) ? offloadOn(method) : null;
            if (wish != null) {
                return wish;
            }
        }
        return offloadOn(owner);
    }

    private static Boolean offloadOn(AnnotatedElement element) throws ReflectiveOperationException {
        for (Annotation annotation : element.getDeclaredAnnotations()) {
            if (annotation.annotationType().getName().equals("sunda.Offload")) {
                return (Boolean) annotation.annotationType().getMethod("value").invoke(annotation);
            }
        }
        return null;
    }
}
