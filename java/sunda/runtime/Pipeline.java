package sunda.runtime;

import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import jdk.internal.misc.Unsafe;

/**
 * All calls whose source, stages, terminal and function objects have the same classes. They share kernels and a policy.
 * Functions that other functions have captured count too, since libraries send many loops through one wrapper.
 *
 * <p>Pipelines form a tree, with one step for each object. It keeps no class from being unloaded, and loses the branches of
 * those that are. The agent frees its part of a pipeline when that has been collected, so whoever uses the handle keeps it reachable.
 */
public final class Pipeline {
    public static final Pipeline EMPTY = new Pipeline(null);

    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    /** Composed functions can be nested without limit, and each depth would be a pipeline. */
    private static final int DEEPEST_CAPTURE = 4;
    private static final int MOST_SHORTCUTS = 16;
    private static final boolean HAS_REPORT = hasReport();
    private static final ClassValue<Part> PARTS = new ClassValue<>() {
        @Override
        protected Part computeValue(Class<?> type) {
            return new Part(type);
        }
    };

    /** In a {@link TargetRunner}. Only a hint, so races do no harm. */
    long nanosOnJvm;
    /** With GPUOffloadForcedHandOver. Likewise a hint. */
    long forcedCalls;
    /** Of the loops that give a device's values to its terminal operation. */
    final WarmUp delivering = new WarmUp();
    private final Part last;
    private final Map<Part, Pipeline> longer = new ConcurrentHashMap<>(2);
    /** The same as {@link #longer}, but quick enough to go unnoticed by the smallest streams. */
    private volatile Shortcut[] shortcuts = {};
    /** Null if the last class is never unloaded. */
    private Pruning pruning;
    private volatile long handle;
    private volatile boolean ignored;
    // Threads race for these two. At worst a call asks the policy once too often, or once too seldom.
    private int callsWithoutAsking;
    private long largestWithoutAsking;

    private Pipeline(Part last) {
        this.last = last;
    }

    /** This pipeline, followed by an object of which only the class matters. */
    public Pipeline then(Class<?> type) {
        for (Shortcut shortcut : shortcuts) {
            if (shortcut.type == type) {
                return shortcut.pipeline;
            }
        }
        return thenSlowly(type);
    }

    /**
     * This pipeline, followed by a stage or terminal and the functions that it holds.
     *
     * @param functions unless null, receives the interface and the class of each function that is not the JDK's own
     */
    public Pipeline thenFunctionsOf(Object holder, List<Class<?>> functions) {
        return then(holder.getClass()).thenCaptured(holder, functions, DEEPEST_CAPTURE);
    }

    private Pipeline thenCaptured(Object holder, List<Class<?>> functions, int depth) {
        Pipeline pipeline = this;
        for (Capture capture : last.captures) {
            Object value = UNSAFE.getReference(holder, capture.offset);
            if (value != null && (capture.isFunction || PARTS.get(value.getClass()).isClosure)) {
                if (functions != null && value.getClass().getClassLoader() != null) {
                    functions.add(capture.type.get());
                    functions.add(value.getClass());
                }
                pipeline = pipeline.then(value.getClass());
                if (depth > 1 && pipeline.last.captures.length > 0) {
                    pipeline = pipeline.thenCaptured(value, functions, depth - 1);
                }
            }
        }
        return pipeline;
    }

    private Pipeline thenSlowly(Class<?> type) {
        Part part = PARTS.get(type);
        Pipeline known = longer.get(part);
        if (known != null) {
            return known;
        }
        Pipeline made = new Pipeline(part);
        known = longer.putIfAbsent(part, made);
        if (known != null) {
            return known;
        }
        if (!isNeverUnloaded(type)) {
            made.pruning = new Pruning(type, part);
            Cleanup.runAllDue();
            return made;
        }
        synchronized (longer) {
            if (shortcuts.length < MOST_SHORTCUTS) {
                Shortcut[] more = Arrays.copyOf(shortcuts, shortcuts.length + 1);
                more[shortcuts.length] = new Shortcut(type, made);
                shortcuts = more;
            }
        }
        return made;
    }

    /** A lambda's class lives as long as its loader. */
    private static boolean isNeverUnloaded(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return (loader == null || loader == ClassLoader.getSystemClassLoader()) && (!type.isHidden() || type.isSynthetic());
    }

    public boolean isDefined() {
        return handle != 0;
    }

    /** Leaves all its calls to the stock implementation, and out of the report. */
    public void ignore() {
        ignored = true;
    }

    public boolean isIgnored() {
        return ignored;
    }

    /**
     * Makes the pipeline known to the agent, before its first call.
     *
     * @param functions as {@link #thenFunctionsOf} lists them
     * @param refusal why it can never leave the JVM, or null
     */
    public synchronized void define(List<Class<?>> functions, String terminal, String refusal) {
        if (handle == 0) {
            StackTraceElement[] frames = new Throwable().getStackTrace();
            handle = define(functions.toArray(new Class<?>[0]), terminal, refusal, callerAmong(frames), isInItem(frames));
            Freeing.ALL.add(new Freeing(this));
            Cleanup.runAllDue();
        }
    }

    private static boolean isOfProgram(StackTraceElement frame) {
        return !frame.getClassName().startsWith("java.") && !frame.getClassName().startsWith("sunda.runtime.");
    }

    /** The line of the terminal call, or nothing if its class has no lines. */
    private static String callerAmong(StackTraceElement[] frames) {
        for (StackTraceElement frame : frames) {
            if (isOfProgram(frame)) {
                return frame.getFileName() == null || frame.getLineNumber() < 0 ? "" : frame.getFileName() + ":" + frame.getLineNumber();
            }
        }
        return "";
    }

    private static boolean isInItem(StackTraceElement[] frames) {
        boolean hasLeftTheCall = false;
        for (StackTraceElement frame : frames) {
            hasLeftTheCall |= isOfProgram(frame);
            String type = frame.getClassName();
            if (hasLeftTheCall && frame.getMethodName().equals("compute")
                    && (type.startsWith("java.util.stream.") || type.startsWith("sunda.runtime."))) {
                return true;
            }
        }
        return false;
    }

    long handle() {
        return handle;
    }

    /** How a call of this size is to run. A size below zero is unknown. */
    public Plan plan(long items) {
        Placement placement = Placement.chosen();
        if (placement != null) {
            return !placement.isJvm() && plan(handle, items, true) == 0 ? Plan.OFFLOAD : Plan.STOCK;
        }
        if (callsWithoutAsking > 0 && items <= largestWithoutAsking) {
            callsWithoutAsking--;
            return Plan.STOCK;
        }
        int calls = plan(handle, items, false);
        if (calls == 0) {
            return Plan.OFFLOAD;
        }
        callsWithoutAsking = calls - 1;
        largestWithoutAsking = Math.min(items, Long.MAX_VALUE / 4) * 2 + 1;
        return Plan.STOCK_TIMED;
    }

    /** Whether anyone can read the statistics, so that even the calls which the policy need not hear of are counted. */
    public static boolean countsAll() {
        return HAS_REPORT || Placement.apiIsUsed;
    }

    /** After a call that the stock implementation ran. {@code nanos} is below zero if it was not timed. */
    public void ranOnJvm(long items, boolean ranAll, long nanos) {
        ranOnJvm(handle, items, ranAll, nanos);
    }

    /** Whether there may be a device that works on a copy of the heap, as a GPU does. */
    public static native boolean expectsMirror();

    private static native boolean hasReport();

    private static native long define(Class<?>[] functions, String terminal, String refusal, String caller, boolean isNested);

    /** Zero to offload. Otherwise so many calls of about this size are the stock implementation's, and the first is timed. */
    private static native int plan(long pipeline, long items, boolean isPlaced);

    private static native void ranOnJvm(long pipeline, long items, boolean ranAll, long nanos);

    private static native void forget(long pipeline);

    public enum Plan { OFFLOAD, STOCK, STOCK_TIMED }

    private final class Pruning extends Cleanup {
        private final Part part;

        Pruning(Class<?> type, Part part) {
            super(type);
            this.part = part;
        }

        @Override
        void run() {
            longer.remove(part);
        }
    }

    private static final class Freeing extends Cleanup {
        static final Set<Freeing> ALL = ConcurrentHashMap.newKeySet();

        private final long handle;

        Freeing(Pipeline pipeline) {
            super(pipeline);
            handle = pipeline.handle;
        }

        @Override
        void run() {
            ALL.remove(this);
            forget(handle);
        }
    }

    private static final class Shortcut {
        final Class<?> type;
        final Pipeline pipeline;

        Shortcut(Class<?> type, Pipeline pipeline) {
            this.type = type;
            this.pipeline = pipeline;
        }
    }

    /** A field that may hold a function. */
    private static final class Capture {
        final long offset;
        final WeakReference<Class<?>> type;
        final boolean isFunction;

        Capture(Field field) {
            offset = UNSAFE.objectFieldOffset(field);
            Class<?> declared = field.getType();
            type = new WeakReference<>(declared);
            isFunction = declared == Comparator.class || declared.getPackageName().equals("java.util.function")
                    || declared.getName().endsWith("MapMultiConsumer");
        }
    }

    private static final class Part {
        final boolean isClosure;
        final Capture[] captures;

        Part(Class<?> type) {
            isClosure = type.isHidden() || Character.isDigit(type.getName().charAt(type.getName().lastIndexOf('$') + 1));
            captures = capturesOf(type).toArray(new Capture[0]);
        }

        /** A combiner comes last, so that a site is named after the function that sees the elements. */
        private static List<Capture> capturesOf(Class<?> type) {
            List<Capture> captures = new ArrayList<>();
            List<Capture> combiners = new ArrayList<>();
            try {
                for (Field field : type.getDeclaredFields()) {
                    int modifiers = field.getModifiers();
                    if (Modifier.isFinal(modifiers) && !Modifier.isStatic(modifiers) && field.getType().isInterface()) {
                        (field.getName().equals("val$combiner") ? combiners : captures).add(new Capture(field));
                    }
                }
            } catch (LinkageError absentFieldType) {
                // A program may run with such a class. Its kernels are then told apart by their guards alone.
                return List.of();
            }
            captures.addAll(combiners);
            return captures;
        }
    }
}
