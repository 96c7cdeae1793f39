import java.lang.reflect.Modifier;

/** Has the JVM verify a continuation for every nth bytecode of the named classes. Usage: Sweep N CLASS... */
final class Sweep {
    private static int met;
    private static int made;

    private Sweep() {}

    public static void main(String[] args) throws ReflectiveOperationException {
        int stride = Integer.parseInt(args[0]);
        for (int i = 1; i < args.length; i++) {
            Class<?> type = Class.forName(args[i], false, Sweep.class.getClassLoader());
            for (Continuations.Code code : Continuations.methodsOf(type)) sweep(code, stride);
        }
        System.out.println("verified " + made);
    }

    private static void sweep(Continuations.Code code, int stride) {
        long method = code.address();
        if (method == 0 && !isSynchronized(code)) System.out.println("refused " + code.owner().getName() + "." + code.name());
        if (method == 0) return;
        for (Continuations.Instruction instruction : code.instructions()) {
            if (met++ % stride != 0) continue;
            define(method, instruction.bci(), false);
            if (instruction.isCall()) define(method, instruction.bci(), true);
        }
    }

    private static void define(long method, int bci, boolean calling) {
        try {
            Continuations.define(method, bci, calling);
            made++;
        } catch (InternalError e) {
            System.out.println("failed " + e.getMessage());
        }
    }

    private static boolean isSynchronized(Continuations.Code code) {
        for (java.lang.reflect.Method method : code.owner().getDeclaredMethods()) {
            if (method.getName().equals(code.name()) && Modifier.isSynchronized(method.getModifiers())) return true;
        }
        return false;
    }
}
