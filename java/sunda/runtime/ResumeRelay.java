package sunda.runtime;

/** Shows another thread the exited items of a slice's committed chunks, while the slice's own thread is inside the GC gate. */
final class ResumeRelay {
    final long handle = create();

    /**
     * Waits until there is more than {@code seen}, which may be null, and returns all there is: the start of the slice's batch, not to
     * be closed. Null once the slice has ended.
     */
    ResumeBatch await(ResumeBatch seen) {
        return await(handle, seen == null ? 0 : seen.scriptCount());
    }

    void end() {
        end(handle);
    }

    /** Once, on the thread that ran the slice, when no other uses it or its batches any more. */
    void release() {
        release(handle);
    }

    private static native long create();

    private static native ResumeBatch await(long handle, int scriptsSeen);

    private static native void end(long handle);

    private static native void release(long handle);
}
