// Whether a slice's items get a group of threads each, or one thread. Groups fill a device with few items, but repeat
// in every thread what a loop carries. So with many items one thread each is quicker, and in between both are timed.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>

#include "runtime/support/backoff.h"

namespace sunda {

/// Its owner does the locking.
class GroupChoice {
 public:
  /// See LaunchConfigurer::groupsAtOnce.
  [[nodiscard]] bool choose(int64_t items, int64_t groupsAtOnce);
  void ran(bool inGroups, int64_t items, std::chrono::nanoseconds time);
  void failed() { failures_.failed(); }

 private:
  [[nodiscard]] bool isLike(int64_t items) const { return items < 2 * items_ && 2 * items > items_; }

  Backoff failures_;
  // Of the latest slices that were of about one size.
  int64_t items_ = 0;
  int64_t slices_ = 0;
  std::array<double, 2> nanosPerItem_{};  ///< The least, with one thread and with a group. Zero if untried.
};

}  // namespace sunda
