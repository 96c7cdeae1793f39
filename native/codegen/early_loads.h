#pragma once

#include <llvm/IR/Function.h>

namespace sunda::codegen {

/// Moves loads of memory that never changes to the front of their block. ptxas turns each exact division or root into
/// a branch and does not schedule across those, so in an unrolled loop every iteration would wait for its own loads.
void issueLoadsEarly(llvm::Function& function);

}  // namespace sunda::codegen
