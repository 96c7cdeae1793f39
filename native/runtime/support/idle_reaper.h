// Memory is kept from one slice to the next, because getting it takes longer than many a slice. An idle reaper gives
// back what has not been needed for a while, so that a process holds what it uses now and not the most that it ever
// used.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <thread>

namespace sunda {

/// Makes rounds on a thread of its own for as long as it lives.
class IdleReaper {
 public:
  static constexpr std::chrono::seconds kPause{1};

  explicit IdleReaper(std::function<void()> round, std::chrono::milliseconds pause = kPause);

  /// For the end of the process, when drivers may no longer be called. No round is under way when it returns.
  static void stopAll();

 private:
  std::jthread thread_;
};

/// The rounds that have found something idle since it was last needed.
class IdleCounter {
 public:
  static constexpr uint32_t kRounds = 30;

  void end() { rounds_ = 0; }
  /// Memory counts as needed if a quarter of it is.
  void endIfNeeded(uint64_t neededBytes, uint64_t heldBytes) {
    if (4 * neededBytes >= heldBytes) end();
  }
  /// Counts a round, and tells whether there have been enough.
  [[nodiscard]] bool age() { return ++rounds_ > kRounds; }

 private:
  uint64_t rounds_ = 0;
};

}  // namespace sunda
