#include "runtime/report/hints.h"

#include <algorithm>
#include <array>

namespace sunda {
namespace {

constexpr std::string_view kSplit =
    "Move the code that seldom runs into a method of its own, or split the stream in two with toArray.";
constexpr std::string_view kTransient = "Nothing: a later call tries again.";
constexpr std::string_view kFault =
    "Run sunda --check. A device that has failed is not used again until the JVM restarts.";
constexpr std::string_view kReportBug =
    "Nothing in the program is wrong. Report this with the files that GPUOffloadDump writes; GPUOffloadExclude spares "
    "the attempt.";

/// The first that matches counts. An exit's reason, in brackets, says more than the words around it.
constexpr auto kHints = std::to_array<Hint>({
    {"(synchronized)", "Take no lock in the stream: return a value and reduce it, or use a LongAdder."},
    {"(volatile)", "Read the variable into a local before the stream, and do not use the result of an atomic update."},
    {"(thread-local)", "Give it its value by withInitial, and have each item fill or reseed that before reading it."},
    {"(invokedynamic)", "Build strings after the stream, or after the item's heavy loop."},
    {"(reference-store)", "Return the object from map instead of storing it, or store it as the item's last step."},
    {"meets an unusual argument",
     "Nothing: if it happens often, the kernel is compiled again with the whole function."},
    {"(loop-test)", "Nothing: if it happens often, the kernel is compiled again with the checks inside the loop."},
    {"(receiver)", "Let fewer classes reach that call: run one stream for each class of element."},
    {"(arena)", "Allocate less in each item, or give each item its own part of one large array."},
    {"(stack)", "Write the recursion as a loop."},
    {"(throw)", "Test for the case instead of throwing, so that few items throw."},
    {"calls the inexact", "Use -GPUOffloadExactMath, if the last bit may differ."},
    {"every item would exit at", "Move that construct after the item's heavy loop, or out of the stream."},
    {"most items exit with nothing gained", "Move that construct after the item's heavy loop, or out of the stream."},
    {"is not a range, an array or a", "Copy the source into an array or an ArrayList first."},
    {"items depend on each other",
     "Give each item cells of its own, or make the loop that carries the value the inner one."},
    {"the order of the items' effects", "Make the stores in a stream of their own, with forEach, before this one."},
    {"its pool has one thread", "Give the pool two threads or more."},
    {"dropWhile must test", "End the stream with toArray before dropWhile."},
    {"takeWhile, and limit after a filter", "Limit the source instead, or use findFirst."},
    {"gather, and the stateful stages", "Leave out unordered(), or end the stream with toArray before that stage."},
    {"its data must be arrays of primitives",
     "Keep the data in arrays of primitives, or choose G1, Parallel or Serial."},
    {"its atomic updates must be additions",
     "Use reduce instead of the accumulator, or choose G1, Parallel or Serial."},
    {"its arrays take more than", "Choose G1, Parallel or Serial."},
    {"no function comes before it", "Move the work from the collector or comparator into a map."},
    {"GPUOffloadExclude names", "Take the pattern out of GPUOffloadExclude."},
    {"GPUOffloadInclude names none", "Add its class or method to GPUOffloadInclude."},
    {"is under @Offload(false)", "Remove the annotation."},
    {"the annotations of", "Put the classes that this class's methods and annotations name on the class path."},
    {"less than starting a kernel", "Give one stream more work: make the outer loop the parallel one."},
    {"ms on the JVM", "Nothing: the JVM is faster here. A device gains when each item does more work for its bytes."},
    {"the kernel grows too large", kSplit},
    {"the kernel reads too many different fields", kSplit},
    {"the kernel reaches objects in too many different ways", kSplit},
    {"optimising the kernel takes over", kSplit},
    {"a debugger has a breakpoint in", "Remove the breakpoint."},
    {"kernels are all for other classes of objects", "Pass fewer classes of objects through this one stream."},
    {"too little stack left", "Start the stream nearer the top of the thread's stack, or raise -Xss."},
    {"called by a class loader", kTransient},
    {"taking too long to compile", kTransient},
    {"was redefined", kTransient},
    {"was unloaded", kTransient},
    {"changed while it was read", kTransient},
    {"keeps changing the objects", "Copy the fields that other threads replace into locals before the stream."},
    {"slices in a row were dropped", "Make collections rarer, with a larger young generation, or make items shorter."},
    {"memory segment that has been closed", "Close the arena after the stream has ended."},
    {"it writes to a mapped file", "Write to an array or an allocated buffer, and copy that after the stream."},
    {"cannot reach memory off the heap", "Use an array or a heap buffer."},
    {"has no room for",
     "Index large arrays by the item (a[i], a[i * n + k]), so that they can be streamed, or free some of the memory."},
    {"mmap of", "Raise the process's limit on address space (ulimit -v), or free some memory."},
    {"of a table beside the heap", "Raise the process's limit on address space (ulimit -v), or free some memory."},
    {"refuses to lock the heap", "Raise the limit on locked memory (ulimit -l), or make -Xms smaller than -Xmx."},
    {"has been retired", kFault},
    {"CUDA_ERROR_", kFault},
    {"HSA_STATUS_", kFault},
    {"the GPU's queue", kFault},
    {"the GPU does not answer", kFault},
});

}  // namespace

std::span<const Hint> hints() { return kHints; }

std::string_view hintFor(std::string_view reason) {
  const auto* found =
      std::ranges::find_if(kHints, [&](const Hint& hint) { return reason.find(hint.words) != std::string_view::npos; });
  return found == kHints.end() ? kReportBug : found->change;
}

}  // namespace sunda
