#pragma once

#include "codegen/gang/vectors.h"

namespace sunda::codegen {

/// For a pure operation with an operand that varies: a scalar test, which most SIMD groups will pass, under which the
/// result is evenly spaced over the lanes. With it, clamped indices, `cell / n`, `cell % n` and their bounds checks
/// take no vector instruction. No lane from `used` on is active.
std::optional<Guess> guessOf(Emitter& emit, uint32_t width, Value* used, const ir::Node& node,
                             llvm::ArrayRef<Lanes> in);

}  // namespace sunda::codegen
