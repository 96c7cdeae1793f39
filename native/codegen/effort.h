#pragma once

#include <chrono>
#include <cstdint>
#include <future>
#include <thread>

namespace sunda::codegen {

/// What compilations have taken, of which LLVM's part runs on other threads.
struct Effort {
  std::chrono::nanoseconds cpuTime{};
  uint64_t cacheHits = 0;
};

/// The calling thread's own time so far, and that of the compilations which it has asked for.
[[nodiscard]] Effort effortOfThisThread();

/// Once they have had `fullSpeed` of CPU time, the calling thread's compilations take only this share of a busy core.
/// The thread must be made for them, since it cannot raise its priority again.
void limitEffortOfThisThread(std::chrono::nanoseconds fullSpeed, double share);

/// While a library may spread the calling thread's work over so many others, whose clocks are unknown. They are taken
/// to work for as long as it waits.
class HelpersEffort {
 public:
  explicit HelpersEffort(uint32_t helpers);
  HelpersEffort(const HelpersEffort&) = delete;
  HelpersEffort& operator=(const HelpersEffort&) = delete;
  ~HelpersEffort();

 private:
  const uint32_t helpers_;
  const std::chrono::nanoseconds waited_;
};

/// Around a part of a compilation, on the thread that runs it.
class EffortScope {
 public:
  struct Account;
  /// That of the calling thread.
  [[nodiscard]] static Account& account();
  static void countCacheHit(Account& account);
  /// Throws TooLongForNow if work that is expected to take so long would go far beyond the limit.
  static void requireTime(const Account& account, std::chrono::nanoseconds expected);

  explicit EffortScope(Account& account);
  EffortScope(const EffortScope&) = delete;
  EffortScope& operator=(const EffortScope&) = delete;
  ~EffortScope();

 private:
  Account& account_;
  std::chrono::nanoseconds started_;
  std::promise<void> ended_;
  std::thread throttle_;
};

}  // namespace sunda::codegen
