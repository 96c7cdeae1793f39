#pragma once

#include <llvm/IR/Function.h>

namespace sunda::codegen {

/// A GPU's threads that have made different calls do not meet again until those return, so after a few levels of a
/// tree each runs alone. This turns a function's calls of itself into a loop over a stack of its own, at whose head all
/// meet, whatever their depths.
///
/// Returns how many frames that stack has: at most `mostFrames`, in at most `bytes`. The function must not go deeper.
[[nodiscard]] uint32_t turnRecursionIntoLoop(llvm::Function& function, uint32_t mostFrames, uint32_t bytes);

}  // namespace sunda::codegen
