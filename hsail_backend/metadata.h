// What a code object says about its kernels. The runtime passes on only part of it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace sunda::hsa {

struct KernelMetadata {
  uint32_t argumentBytes = 0;
  /// It expects the launcher to fill in arguments that its source does not have, such as the size of the grid.
  bool hasHiddenArguments = false;
  uint32_t groupBytes = 0;
  uint32_t privateBytes = 0;
  /// It needs a stack beyond `privateBytes`, whose size the compiler cannot know.
  bool hasDynamicStack = false;
  uint32_t vectorRegisters = 0;
  uint32_t wavefrontThreads = 0;
};

struct Metadata {
  std::string isa;  ///< Spelled as by the runtime.
  std::map<std::string, KernelMetadata, std::less<>> kernels;
};

/// Throws Declined if it is not a code object.
[[nodiscard]] Metadata readMetadata(std::string_view codeObject);

}  // namespace sunda::hsa
