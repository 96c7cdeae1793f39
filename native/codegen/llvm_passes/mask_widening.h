#pragma once

#include <llvm/IR/Function.h>

namespace sunda::codegen {

/// Without mask registers, LLVM keeps a vector of conditions in bytes or half words between blocks, and converts it in
/// each. This keeps it in elements of `bits`, as comparisons give and blends take it. To come after all optimisation.
void widenMasks(llvm::Function& function, uint32_t bits);

}  // namespace sunda::codegen
