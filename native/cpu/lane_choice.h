// The host's side of kernel/lane_choice.h. Now and then a batch is a trial: it runs its first items one by one and the
// others as lanes. Neighbouring items are alike and meet the same load on the machine, so the two times can be
// compared.
#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "kernel/lane_choice.h"

namespace sunda::cpu {

/// One kernel's, for all threads. Times are in nanoseconds.
class LaneChoice {
 public:
  explicit LaneChoice(int64_t width) : width_(width) {}

  [[nodiscard]] int64_t begin(LaneTrial& trial, int64_t items, int64_t now);
  void endPart(LaneTrial& trial, int64_t itemsLeft, int64_t now);

 private:
  [[nodiscard]] double groupsFor(int64_t items) const;

  const int64_t width_;
  /// The single items that take as long as a SIMD group: the median of the latest trials.
  std::atomic<double> groupCost_ = 0;
  std::atomic<int64_t> nextTrial_ = 0;

  std::mutex mutex_;
  std::array<double, 5> costs_{};
  size_t trials_ = 0;
};

}  // namespace sunda::cpu
