#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "kernel/kernel_info.h"
#include "runtime/device/device.h"

namespace sunda {

/// What a slice's records say about its items.
struct ExitCounts {
  ExitCounts() = default;
  ExitCounts(const KernelInfo& info, std::span<const uint64_t> records);

  /// The end of a shorter slice, if in this one items ran that must wait for the JVM to finish an earlier one of their
  /// leaf: because they may depend on it, or would have effects although it throws.
  [[nodiscard]] std::optional<int64_t> endInOrder(const KernelInfo& info, const SliceRequest& request) const;

  std::map<uint32_t, std::vector<int64_t>> itemsByExit;  ///< Each item that exited, once, in no order.
  std::vector<std::pair<int64_t, int64_t>> skipped;      ///< Ascending, with neighbours joined.
  int64_t exitedItems = 0;
  int64_t skippedItems = 0;
};

}  // namespace sunda
