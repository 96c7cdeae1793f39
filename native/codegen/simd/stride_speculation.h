#pragma once

#include "codegen/simd/vectors.h"

namespace sunda::codegen {

/// For a pure operation with an operand that varies: a scalar test, which most SIMD groups will pass, under which the
/// result is evenly spaced over the lanes. With it, clamped indices, `item / n`, `item % n` and their bounds checks
/// take no vector instruction. No lane from `used` on is active.
std::optional<Strided> speculateStride(Emitter& emit, uint32_t width, Value* used, const ir::Node& node,
                                       llvm::ArrayRef<Lanes> in);

}  // namespace sunda::codegen
