#pragma once

#include "codegen/simd/kernel.h"

namespace sunda::codegen {

/// Adds the program's functions to the module, and gives them in the program's order. Each takes the thread's state,
/// the depth of calls, its own parameters and the argument slots, and returns a Status and its results.
std::vector<llvm::Function*> lowerFunctions(const ir::Program& program, const Target& target,
                                            const SimdGroupKernel& simdGroups, llvm::Module& module);

/// Adds the entries that launch.h describes.
void addEntries(const ir::Program& program, const Target& target, const SimdGroupKernel& simdGroups,
                llvm::ArrayRef<llvm::Function*> functions);

}  // namespace sunda::codegen
