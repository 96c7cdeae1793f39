// The passes that need to know Java. Everything else is LLVM's.
#pragma once

#include "passes/dependence/ordering.h"

namespace sunda::passes {

/// Runs the passes in their order. It stops short if the dependence analysis refuses a store.
std::vector<Refusal> optimise(ir::Program& program);

/// Marks the arguments that divisors and the trips of innermost loops are made of, as worth fixing.
void suggestConstants(ir::Program& program);

/// The last of them: fills in the rest of KernelInfo. A node that can exit gets its exit's number as its `value`.
void describe(ir::Program& program);

/// Fills in what KernelInfo says of calls, and drops the checks of the stack if none is recursive.
void describeCalls(ir::Program& program);

}  // namespace sunda::passes
