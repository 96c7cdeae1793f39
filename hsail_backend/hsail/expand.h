#pragma once

#include <llvm/IR/Function.h>

namespace sunda::hsail {

/// A function that `expand` declares: the upper half of the unsigned product of two 64-bit words.
inline constexpr const char* kHighProduct = "hsail.mulhi";

/// Rewrites what HSAIL has no instruction for, in terms of what it has: wide integers, address computations and the
/// compound intrinsics.
void expand(llvm::Function& function);

}  // namespace sunda::hsail
