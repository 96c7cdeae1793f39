package sunda.runtime;

import jdk.internal.misc.Unsafe;

/**
 * The method that a continuation was copied from. HotSpot writes a NullPointerException's message only when asked, by
 * analysing the bytecode of the top frame in its backtrace, so putting the original there gives the original's message.
 */
final class ResumeOrigin {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long REDEFINITIONS = UNSAFE.objectFieldOffset(Class.class, "classRedefinedCount");

    private final Class<?> owner;
    /** Negative if the class was redefined after the kernel was compiled. */
    private final int methodNumber;
    private final int redefinitions;
    private final char[] positions;
    private final String description;

    /** Called by the agent. {@code positions} has the original's position for each byte of the continuation's code. */
    ResumeOrigin(Class<?> owner, int methodNumber, char[] positions, String description) {
        this.owner = owner;
        this.methodNumber = methodNumber;
        this.redefinitions = UNSAFE.getIntVolatile(owner, REDEFINITIONS);
        this.positions = positions;
        this.description = description;
    }

    /** HotSpot's number for the method at this address within its class. */
    private static native int numberOf(long method);

    /** If a bytecode of the continuation raised the exception, puts the blame on the original. */
    void reassign(Throwable thrown, Class<?> continuation) {
        if (!Backtrace.IS_UNDERSTOOD || methodNumber < 0 || redefinitions != UNSAFE.getIntVolatile(owner, REDEFINITIONS)) return;
        Backtrace trace = Backtrace.of(thrown);
        if (trace == null || trace.classes[0] != continuation) return;
        int copy = trace.methods[0];
        int bci = trace.bci();
        if (redefinitions == 0) {
            trace.setTop(owner, methodNumber, positions[bci], 0);
            return;
        }
        // A class has a version for each redefinition of its own, but the count includes those of its superclasses.
        for (int version = redefinitions; version >= 0; version--) {
            trace.setTop(owner, methodNumber, positions[bci], version);
            if (hasMessage(thrown)) return;
        }
        trace.setTop(continuation, copy, bci, 0);
    }

    /** Whether the JVM finds the top frame's bytecode and can explain it. The exception does not keep the answer. */
    private static native boolean hasMessage(Throwable thrown);

    @Override
    public String toString() {
        return description;
    }

    /** The first chunk of HotSpot's record of an exception's frames. */
    private static final class Backtrace {
        private static final long FIELD = UNSAFE.objectFieldOffset(Throwable.class, "backtrace");
        /** If not, messages describe the continuation's code, whose variables have other names. */
        private static final boolean IS_UNDERSTOOD = selfTest();

        private final short[] methods;
        private final int[] positions;
        private final Object[] classes;

        private Backtrace(short[] methods, int[] positions, Object[] classes) {
            this.methods = methods;
            this.positions = positions;
            this.classes = classes;
        }

        static Backtrace of(Throwable thrown) {
            if (UNSAFE.getReference(thrown, FIELD) instanceof Object[] chunk && chunk.length > 2 && chunk[0] instanceof short[] methods
                    && chunk[1] instanceof int[] positions && chunk[2] instanceof Object[] classes) {
                return new Backtrace(methods, positions, classes);
            }
            return null;
        }

        int bci() {
            return positions[0] >>> Short.SIZE;
        }

        void setTop(Class<?> owner, int method, int bci, int version) {
            methods[0] = (short) method;
            positions[0] = bci << Short.SIZE | version;
            classes[0] = owner;
        }

        private static int probe(int[] array) {
            return array.length;
        }

        private static boolean selfTest() {
            try {
                return probe(null) < 0;
            } catch (NullPointerException e) {
                Backtrace trace = of(e);
                return trace != null && trace.classes[0] == Backtrace.class && trace.positions[0] == 1 << Short.SIZE
                        && trace.methods[0] == numberOf(ResumePoint.find(Backtrace.class, "probe", "([I)I"));
            }
        }
    }
}
