// `rcpps` is an approximation that each maker of processors chooses, so it is sampled from this one.
#pragma once

#include <cstdint>
#include <vector>

#include "x86/values.h"

namespace sunda::x86 {

/// The results from 1 up to 2, by as many leading bits of the fraction as they depend on.
[[nodiscard]] const std::vector<int32_t>& reciprocals();

/// For the bits of one float.
[[nodiscard]] Value* reciprocalOf(Values& values, Value* bits);

}  // namespace sunda::x86
