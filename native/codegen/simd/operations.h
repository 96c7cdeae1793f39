#pragma once

#include "codegen/simd/vectors.h"

namespace sunda::codegen {

/// A pure operation with an operand that varies. Inactive lanes never trap.
Lanes lowerInLanes(Emitter& emit, Vectors& vectors, const ir::Node& node, llvm::ArrayRef<Lanes> in, Value* mask);

}  // namespace sunda::codegen
