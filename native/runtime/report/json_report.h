#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "runtime/report/site_statistics.h"

namespace sunda {

/// What the report says of the process as a whole.
struct ProcessFacts {
  /// How long collections have waited for kernels.
  uint64_t collections = 0;
  std::chrono::nanoseconds totalWait{};
  std::chrono::nanoseconds longestWait{};
  /// Why every call copies its data, if so.
  std::optional<std::string> whyNoResidentData;
};

[[nodiscard]] std::string jsonReport(std::span<const SiteStatistics> sites, const ProcessFacts& process);
[[nodiscard]] std::string htmlReport(std::span<const SiteStatistics> sites, const ProcessFacts& process);

}  // namespace sunda
