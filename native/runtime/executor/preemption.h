// When a slice gives way: to a collection that waits at the gate, or because it has run for too long.
#pragma once

#include <atomic>
#include <chrono>

#include "runtime/gc/gc_lock.h"
#include "runtime/support/thread_pool.h"

namespace sunda {

/// After so many drops in a row, a slice makes progress whatever the collector wants.
inline constexpr uint32_t kDropsBeforeInsisting = 3;

class Patience {
 public:
  /// What may become of a running kernel.
  struct Terms {
    /// Its results are of use only if it runs to its end.
    bool fragile = false;
    /// It could not have been given fewer items.
    bool smallest = false;
    Clock::duration preparation{};  ///< What it took to get to the launch.
    Clock::duration expected{};     ///< The kernel's whole time; zero if unknown.
    double commitLoad = 1;          ///< As in Outcome.
  };

  Patience(const Gate::Pass& pass, uint32_t drops) : pass_(pass), drops_(drops) {}

  [[nodiscard]] bool insists() const { return drops_ >= kDropsBeforeInsisting; }
  [[nodiscard]] bool wanted() const { return pass_.wanted(); }
  /// Whether to stop preparing a launch.
  [[nodiscard]] bool runOut();
  /// What Control::stop should be, for a kernel that has run for so long.
  [[nodiscard]] uint32_t stopFor(const Terms& terms, Clock::duration running);

 private:
  /// How long a collection has been seen to wait; zero if none does.
  [[nodiscard]] Clock::duration waited();

  const Gate::Pass& pass_;
  const uint32_t drops_;
  std::atomic<Clock::time_point> wantedSince_{};
};

}  // namespace sunda
