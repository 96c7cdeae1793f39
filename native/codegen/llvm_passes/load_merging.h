#pragma once

#include <llvm/IR/Function.h>

namespace sunda::codegen {

/// Where each thread reads its own row, a GPU takes as long to load one element as sixteen bytes, but those must be
/// aligned, and Java's rows are not. This replaces each run of loads of neighbouring elements, as of a vector's lanes
/// or an unrolled loop, by loads of the aligned pieces that hold them. To be run after optimisation.
void mergeLoads(llvm::Function& function);

}  // namespace sunda::codegen
