package java.util.stream;

/**
 * What Sunda uses of the JDK's class, for javac alone: it is not built. The nested types are private in the JDK's source, which
 * the JVM treats as access within the package. Reflection would cost milliseconds at a program's first stream.
 */
final class ReduceOps {
    private ReduceOps() {
    }

    public static native <T, I> TerminalOp<T, I> makeRef(Collector<? super T, I, ?> collector);

    interface AccumulatingSink<T, R, K extends AccumulatingSink<T, R, K>> extends TerminalSink<T, R> {
        void combine(K other);
    }

    abstract static class Box<U> {
        U state;
    }

    abstract static class ReduceOp<T, R, S extends AccumulatingSink<T, R, S>> implements TerminalOp<T, R> {
        public abstract S makeSink();
    }
}
