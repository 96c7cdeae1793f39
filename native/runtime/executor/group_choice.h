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
  /// Of the slices whose sizes are within a factor of two.
  struct Times {
    int64_t slices = 0;
    std::array<double, 2> nanosPerItem{};  ///< The least, with one thread and with a group. Zero if untried.
  };

  Backoff failures_;
  std::array<Times, 64> bySize_;
};

}  // namespace sunda
