#include "cpu/lane_choice.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "runtime/support/range.h"

namespace sunda::cpu {
namespace {

/// With fewer, one interruption could decide.
constexpr size_t kFirstTrials = 3;
/// Trials take about this share of one thread's time.
constexpr double kTrialShare = 0.02;
/// A trial that has not ended by then has been given up.
constexpr int64_t kLongestTrial = 1'000'000'000;
constexpr int64_t kFewestItems = 4;
constexpr int64_t kItemsForEachSingle = 16;

}  // namespace

double LaneChoice::groupsFor(int64_t items) const { return static_cast<double>(divideUp(items, width_)); }

int64_t LaneChoice::begin(LaneTrial& trial, int64_t items, int64_t now) {
  trial = {};
  int64_t due = nextTrial_.load(std::memory_order_relaxed);
  if (now < due || items < std::max(kFewestItems, width_ / 2) ||
      !nextTrial_.compare_exchange_strong(due, now + kLongestTrial))
    return static_cast<double>(items) < groupsFor(items) * groupCost_.load(std::memory_order_relaxed) ? items : 0;
  const int64_t singles = std::max<int64_t>(items / kItemsForEachSingle, 2);
  trial = {.startedAt = now, .singleItems = singles, .laneItems = items - singles};
  return singles;
}

void LaneChoice::endPart(LaneTrial& trial, int64_t itemsLeft, int64_t now) {
  const int64_t nanos = std::max<int64_t>(now - std::exchange(trial.startedAt, now), 1);
  if (trial.singleNanos == 0 && itemsLeft == trial.laneItems) {
    trial.singleNanos = nanos;
    return;
  }
  const std::lock_guard lock(mutex_);
  if (trial.singleNanos > 0 && itemsLeft == 0) {
    const double single = static_cast<double>(trial.singleNanos) / static_cast<double>(trial.singleItems);
    costs_.at(trials_++ % costs_.size()) =
        trial.overflowed != 0 ? INFINITY : static_cast<double>(nanos) / groupsFor(trial.laneItems) / single;
  }
  if (trials_ < kFirstTrials) {
    nextTrial_ = now;
    return;
  }
  auto sorted = costs_;
  const std::span known = std::span(sorted).first(std::min(trials_, sorted.size()));
  std::ranges::sort(known);
  groupCost_ = known[known.size() / 2];
  // Its items have gone to the JVM, which these times do not show.
  if (trial.overflowed != 0 && std::isinf(groupCost_.load())) return;
  nextTrial_ = now + std::llround(static_cast<double>(nanos + trial.singleNanos) / kTrialShare);
}

}  // namespace sunda::cpu
