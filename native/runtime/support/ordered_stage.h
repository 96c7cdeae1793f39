#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <utility>

#include "runtime/support/thread_pool.h"

namespace sunda {

/// Lets the chunks of a slice in by their order, so many at a time.
class OrderedStage {
 public:
  explicit OrderedStage(uint32_t atOnce) : atOnce_(atOnce) {}

  void enter(size_t index) const { awaitAllBefore(index < atOnce_ ? 0 : index + 1 - atOnce_); }
  /// May be repeated, and must be called for a chunk that never entered too.
  void leave(size_t index) { left_ |= 1U << index; }

  [[nodiscard]] bool haveAllLeftBefore(size_t index) const {
    return std::cmp_greater_equal(std::countr_one(left_.load()), index);
  }

  void awaitAllBefore(size_t index) const {
    if (haveAllLeftBefore(index)) return;
    for (const auto start = Clock::now(); !haveAllLeftBefore(index);) spinOrSleep(start);
  }

 private:
  const uint32_t atOnce_;
  std::atomic<uint32_t> left_ = 0;
};

}  // namespace sunda
