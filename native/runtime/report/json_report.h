#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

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
  std::string command;
  std::string processor;
  uint32_t cores = 0;
  /// Each GPU's name and description. Unknown if no stream has had the drivers loaded.
  std::optional<std::vector<std::string>> gpus;
  std::chrono::nanoseconds elapsed{};
  /// For how long a parallel stream was under way, and a slice. Unknown unless all calls were timed.
  std::optional<std::chrono::nanoseconds> inStreams;
  std::optional<std::chrono::nanoseconds> onDevices;

  [[nodiscard]] double shareOf(std::chrono::nanoseconds time) const {
    return std::min(millisOf(time) / std::max(millisOf(elapsed), 1.0), 1.0);
  }
};

[[nodiscard]] std::string jsonReport(std::span<const SiteStatistics> sites, const ProcessFacts& process);
[[nodiscard]] std::string htmlReport(std::span<const SiteStatistics> sites, const ProcessFacts& process);

}  // namespace sunda
