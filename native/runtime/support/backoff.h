#pragma once

#include <algorithm>
#include <cstdint>

namespace sunda {

/// Keeps something that fails from being tried all the time. After the nth failure in a row, the next 0, 2, 8, 32 and
/// so on attempts are skipped. Its owner does the locking.
class Backoff {
 public:
  void failed() {
    constexpr int64_t kMostSteps = 20;
    toSkip_ = failures_ == 0 ? 0 : int64_t{1} << (2 * std::min(failures_, kMostSteps) - 1);
    failures_++;
  }
  void succeeded() { *this = {}; }

  [[nodiscard]] bool hasFailed() const { return failures_ > 0; }
  [[nodiscard]] int64_t failuresInARow() const { return failures_; }
  /// Counts up to `most` attempts as skipped, and returns how many. Zero says to try.
  int64_t take(int64_t most) {
    const int64_t taken = std::min(most, toSkip_);
    toSkip_ -= taken;
    return taken;
  }

 private:
  int64_t failures_ = 0;
  int64_t toSkip_ = 0;
};

}  // namespace sunda
