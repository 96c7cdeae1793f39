#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "kernel/kernel_info.h"

namespace sunda {

/// What a slice's records say about its items.
struct Tally {
  Tally() = default;
  Tally(const KernelInfo& info, std::span<const uint64_t> records);

  std::map<uint32_t, std::vector<int64_t>> itemsByExit;  ///< Each item that exited, once, in no order.
  std::vector<std::pair<int64_t, int64_t>> skipped;      ///< Ascending, with neighbours joined.
  int64_t exitedItems = 0;
  int64_t skippedItems = 0;
};

}  // namespace sunda
