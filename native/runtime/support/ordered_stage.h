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

  /// A chunk's time in the stage. It waits to be let in, and leaves when it goes out of scope, if not before.
  class Turn {
   public:
    Turn(OrderedStage& stage, size_t index) : stage_(stage), index_(index) {
      stage.awaitAllBefore(index < stage.atOnce_ ? 0 : index + 1 - stage.atOnce_);
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { end(); }

    void end() const { stage_.pass(index_); }

   private:
    OrderedStage& stage_;
    const size_t index_;
  };

  /// The chunk will not be in the stage from now on, whether or not it has had its turn.
  void pass(size_t index) { left_ |= 1U << index; }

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
