package java.util.stream;

import sunda.runtime.Call;

/** Sunda's version of a terminal operation, for one call. */
interface SundaTerminal {
    /** Runs the source's items through the stages, and returns what the stock operation would. */
    Object run(Call call, PipelineHelper<Object> stages, SundaSource source);
}
