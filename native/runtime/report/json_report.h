#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>

#include "runtime/report/site_statistics.h"

namespace sunda {

/// How long collections have waited for kernels.
struct CollectionWaits {
  uint64_t collections = 0;
  std::chrono::nanoseconds total{};
  std::chrono::nanoseconds longest{};
};

[[nodiscard]] std::string jsonReport(std::span<const SiteStatistics> sites, const CollectionWaits& waits);
[[nodiscard]] std::string htmlReport(std::span<const SiteStatistics> sites, const CollectionWaits& waits);

}  // namespace sunda
