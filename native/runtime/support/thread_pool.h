#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

namespace sunda {

using Clock = std::chrono::steady_clock;

/// For sections so short that falling asleep at one, and being woken, would take far longer than spinning.
class AdaptiveMutex {
 public:
  void lock();
  void unlock() { mutex_.unlock(); }

 private:
  std::mutex mutex_;
};

/// Native threads for work under the GC lock, where no Java thread may be waited for. There is one for each processor
/// but the caller's, or as many as the system allows, and they last as long as the process.
class ThreadPool {
 public:
  using Task = std::function<void(size_t index)>;

  /// With fewer, a spinning thread would stand in the way of the one that it waits for, so workers sleep at once.
  static constexpr uint32_t kFewestProcessorsToSpin = 4;

  /// Runs the tasks [0, count), begun in that order, on the calling thread and on idle workers: `threads` at most in
  /// all. Tasks may call it too. Throws what the first task to fail threw, once the others have ended.
  static void forEach(size_t count, uint32_t threads, const Task& task);

  /// Wakes some of the workers, keeps them awake and lets the others sleep while it lives, for `duration` at most.
  /// Waking them takes longer than many a stage of a slice does.
  class SpinWindow {
   public:
    explicit SpinWindow(Clock::duration duration);
    SpinWindow(const SpinWindow&) = delete;
    SpinWindow& operator=(const SpinWindow&) = delete;
    ~SpinWindow();
  };

  /// The processors that this process may use.
  [[nodiscard]] static uint32_t processors();
  /// For a limit that the processors' mask does not show, such as a container's. To be called before any work.
  static void setProcessors(uint32_t count);

 private:
  struct Job;

  ThreadPool();
  [[nodiscard]] static ThreadPool& instance();
  void run(Job& job);
  [[noreturn]] void serve();
  [[nodiscard]] bool isSpinning() const { return spinWindows_ > 0 && Clock::now() < spinUntil_.load(); }

  AdaptiveMutex mutex_;
  std::condition_variable_any posted_;
  std::condition_variable_any finished_;
  std::vector<Job*> jobs_;  ///< Those that want more threads.
  std::atomic<bool> wanted_ = false;
  std::atomic<uint32_t> awake_ = 0;
  std::atomic<int> spinWindows_ = 0;
  std::atomic<Clock::time_point> spinUntil_{};
};

/// One step of polling for something that has been awaited since `start`. It spins at first, as waking a sleeping
/// thread takes longer than a small kernel.
void spinOrSleep(Clock::time_point start);

}  // namespace sunda
