#pragma once

#include "ir/graph.h"

namespace sunda::passes {

/// Makes a loop of a function whose only calls are of itself, as its last step.
void loopTailCalls(ir::Function& function);

}  // namespace sunda::passes
