package java.util.stream;

import sunda.runtime.Job;

/** The items of a source, each pushed through the JDK's own chain of sinks. */
abstract class SundaJob extends Job {
    final SundaSource source;
    final PipelineHelper<Object> stages;
    private final Sink<Object> chain;
    /** The position of the first item among those of the whole call. */
    private final long offset;

    @SuppressWarnings("unchecked")
    SundaJob(SundaSource source, long offset, PipelineHelper<Object> stages, Sink<?> last) {
        this.source = source;
        this.offset = offset;
        this.stages = stages;
        chain = source.wrap(stages.wrapSink((Sink<Object>) last));
    }

    @Override
    public final void item(long index) {
        source.push(index, chain);
    }

    @Override
    public final long size() {
        return source.size;
    }

    @Override
    public boolean stopsAtFirstValue() {
        return false;
    }

    @Override
    public final String describe(long index) {
        String value = source.describe(index);
        return value != null ? value : "at index " + (offset + index);
    }
}
