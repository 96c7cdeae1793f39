// What the switches say. The agent and the launcher share this, so it knows nothing of the JVM.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "options/optional_passes.h"

namespace sunda {

struct Options {
  enum class Policy : uint8_t { Adaptive, Always };

  bool offload = true;
  /// In the spelling of Device::name, or a kind alone ("cuda") for its first device, or "gpu" for all GPUs. Empty for
  /// `auto`.
  std::vector<std::string> devices;
  Policy policy = Policy::Adaptive;
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  uint64_t deviceBytes = UINT64_MAX;
  bool residentData = true;
  bool exactMath = true;
  std::optional<uint32_t> vectorBits;  ///< Empty for `auto`.
  bool trace = false;
  std::string report;  ///< Empty, or a path that ends in ".json" or ".html", with `%p` already replaced.
  std::string dump;    ///< Empty, or a folder that may not exist yet.
  std::string cache;   ///< Likewise; empty for `off`.
  PassSet disabledPasses;
  std::optional<uint32_t> forcedExit;  ///< For CompileOptions::forcedExit.
  uint32_t forcedExitStep = 0;         ///< Each call of a pipeline moves that exit on by this many bytecodes.
  uint32_t forcedHandOver = 0;         ///< Unless zero, seeds the places at which calls change sides.
  bool check = false;                  ///< Define the program that `sunda --check` runs.
};

/// Whether one of the patterns of GPUOffloadInclude or GPUOffloadExclude names this method. `className` has dots or
/// slashes. A lambda's body, such as `lambda$run$0`, also goes by the name of the method around it, and a nested class
/// by that of the class around it.
[[nodiscard]] bool matchesAny(const std::vector<std::string>& patterns, std::string_view className,
                              std::string_view methodName);

}  // namespace sunda
