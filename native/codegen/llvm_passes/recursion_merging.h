#pragma once

#include <llvm/IR/Function.h>

namespace sunda::codegen {

/// Makes one function that calls itself of several that call each other. It has all their bodies, and a further
/// parameter that chooses one. Each of the `members` is left to call it, and is to be inlined.
///
/// All have the same `leading` first parameters and `trailing` last ones, and give a structure that begins with an i32.
/// Their entry blocks use only those parameters, and end with a jump.
[[nodiscard]] llvm::Function& mergeRecursion(llvm::ArrayRef<llvm::Function*> members, unsigned leading,
                                             unsigned trailing);

}  // namespace sunda::codegen
