#pragma once

#include "codegen/scalar/emitter.h"

namespace sunda::codegen {

/// A pure operation on operands, with Java's result on every target. The operands may all be vectors, except for a
/// floating Rem.
Value* lowerArithmetic(Emitter& emit, const ir::Node& node, llvm::ArrayRef<Value*> in);

}  // namespace sunda::codegen
