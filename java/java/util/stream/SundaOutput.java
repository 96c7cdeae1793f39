package java.util.stream;

import sunda.runtime.Work;

/** The way by which what a device's items give gets to a terminal operation. */
interface SundaOutput {
    /** Before any item runs. */
    default void begin(SundaTerminal terminal) {
    }

    /** After all items. */
    default void finish() {
    }

    /** As {@link sunda.runtime.Job#work}. */
    Work work(SundaTerminal terminal, long from, long to);

    default Work sample(SundaTerminal terminal) {
        return work(terminal, 0, terminal.source.size);
    }
}
