package sunda.runtime;

import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;

/** The pool in which a parallel stream of the current thread runs. */
public final class Pools {
    /** A property can leave the common pool without threads, while it says that it has one. */
    private static final boolean COMMON_IS_EMPTY = Fields.has(ForkJoinPool.class, "mode")
            ? (char) Fields.intOf(ForkJoinPool.commonPool(), "mode") == 0
            : Fields.intOf(ForkJoinPool.commonPool(), "parallelism") == 0;

    private Pools() {
    }

    /** The threads that can run the stock stream's leaves. The common pool has the help of a caller from outside. */
    public static int threads() {
        ForkJoinPool pool = ForkJoinTask.getPool();
        if (pool != null && pool != ForkJoinPool.commonPool()) {
            return pool.getParallelism();
        }
        return COMMON_IS_EMPTY ? 1 : ForkJoinPool.getCommonPoolParallelism() + 1;
    }

    static boolean isShutDown() {
        ForkJoinPool pool = ForkJoinTask.getPool();
        return pool != null && pool.isTerminating();
    }
}
