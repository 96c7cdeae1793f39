// When a slice gives way: to a collection that waits at the GC lock, or because it has run for too long.
#pragma once

#include <atomic>
#include <chrono>

#include "runtime/gc/gc_lock.h"
#include "runtime/support/thread_pool.h"

namespace sunda {

/// After so many drops in a row, a slice makes progress whatever the collector wants.
inline constexpr uint32_t kDropsBeforeForcingProgress = 3;

class Preemption {
 public:
  /// What may become of a running kernel.
  struct Terms {
    /// Its results are of use only if it runs to its end.
    bool allOrNothing = false;
    /// It could not have been given fewer items.
    bool smallest = false;
    Clock::duration preparation{};  ///< What it took to get to the launch.
    Clock::duration expected{};     ///< The kernel's whole time; zero if unknown.
    double commitLoad = 1;          ///< As in SliceOutcome.
  };

  /// See DriverTraits::hasWatchdog.
  Preemption(const GcLock::Held& held, uint32_t drops, bool hasWatchdog)
      : held_(held), drops_(drops), hasWatchdog_(hasWatchdog) {}

  [[nodiscard]] bool forcesProgress() const { return drops_ >= kDropsBeforeForcingProgress; }
  [[nodiscard]] bool wanted() const { return held_.wanted(); }
  /// Whether to stop preparing a launch.
  [[nodiscard]] bool shouldYield();
  /// What Control::stop should be, for a kernel that has run for so long.
  [[nodiscard]] uint32_t stopFor(const Terms& terms, Clock::duration running);

 private:
  /// How long a collection has been seen to wait; zero if none does.
  [[nodiscard]] Clock::duration waited();

  const GcLock::Held& held_;
  const uint32_t drops_;
  const bool hasWatchdog_;
  std::atomic<Clock::time_point> wantedSince_{};
};

}  // namespace sunda
