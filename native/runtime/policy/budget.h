#pragma once

#include <algorithm>
#include <atomic>
#include <functional>

#include "runtime/policy/parameters.h"

namespace sunda {

/// What the process may still lose against the stock JVM. All its pipelines share one.
struct Budget {
  /// `ahead` is how much longer the process is sure to run.
  [[nodiscard]] double available(double ahead = 0) const {
    const double share = kLossShare * (now() + ahead);
    return std::max(share, std::min(share + kLossAllowance, kMostLossWhileYoung)) + balance;
  }
  void lose(double time) { balance -= time; }
  /// Half of a gain may be spent on finding more.
  void gain(double time) { balance += time / 2; }
  /// Of one core: what a compilation may take once it has used up the budget.
  [[nodiscard]] double coreShare() const { return std::min(kLossShare * cores, 1.0); }
  /// What the next run of the program starts with.
  [[nodiscard]] double leftOver() const { return std::clamp(available(), 0.0, now()); }

  std::function<double()> now;  ///< The age of the process.
  double cores = 1;
  bool expectsGpu = true;
  std::atomic<double> balance = 0;
  std::atomic<int> preparations = 0;  ///< That are under way.
  /// Until then they are paid for, and take a core from the program.
  std::atomic<double> fullSpeedUntil = 0;
  std::atomic<int> openGpus = 0;
  std::atomic<int> sizesOnGpus = 0;  ///< The sizes of call, of all pipelines, for which a GPU is chosen.
};

}  // namespace sunda
