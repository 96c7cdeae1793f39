// What Sunda knows of AMD's instruction sets.
#pragma once

#include <cstdint>
#include <string_view>

#include "codegen/codegen.h"

namespace sunda::hsa {

/// From the runtime's name, as "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-". Throws DeviceError if LLVM lacks it.
[[nodiscard]] codegen::Target targetFor(std::string_view isa, uint32_t wavefrontThreads);

/// How many wavefronts fit into one SIMD's register file, at least.
[[nodiscard]] uint32_t wavesThatFit(const codegen::Target& target, uint32_t vectorRegisters);

}  // namespace sunda::hsa
