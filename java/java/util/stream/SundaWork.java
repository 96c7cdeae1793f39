package java.util.stream;

import sunda.runtime.Work;

/** The items of a source, each pushed through the JDK's own chain of sinks. */
class SundaWork extends Work {
    /** What {@link AbstractTask#getLeafTarget} gives in a kernel. */
    final int leafTarget = AbstractTask.getLeafTarget();
    private final SundaSource source;
    private final Sink<Object> chain;

    /** For the terminal operation's items [from, to). */
    SundaWork(Output output, SundaTerminal terminal, long from, long to, Sink<?> last) {
        this(output, terminal, from, to, last, null);
    }

    @SuppressWarnings("unchecked")
    SundaWork(Output output, SundaTerminal terminal, long from, long to, Sink<?> last, TerminalOp<?, ?> laterOperation) {
        super(output, from, to, laterOperation, laterOperation != null && laterOperation.inputShape() == StreamShape.REFERENCE);
        source = terminal.source.part(from, to);
        AbstractPipeline<?, Object, ?> stages = last instanceof SundaExpansion expansion ? expansion.earlier : terminal.stages;
        chain = source.wrap(stages.wrapSink((Sink<Object>) last));
    }

    @Override
    public final void item(long index) {
        source.push(index, chain);
    }
}
