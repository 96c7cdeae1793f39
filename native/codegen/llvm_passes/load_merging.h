#pragma once

#include <llvm/IR/Function.h>

namespace sunda::codegen {

/// A GPU takes as long to load a byte as a word, and loads only aligned words. This replaces each run of loads of
/// neighbouring bytes, as of a vector's lanes, by loads of the words that hold them. To be run after optimisation.
void mergeByteLoads(llvm::Function& function);

}  // namespace sunda::codegen
