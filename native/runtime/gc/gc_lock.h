#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace sunda {

/// A readers-writer lock between the users of raw heap addresses and collections. A collection waits until all holders
/// have let go, and admits no new ones. No holder may call JNI or wait for a Java thread.
class GcLock {
 public:
  /// Proof of holding it. Objects stand still while it lives.
  class Held {
   public:
    /// Waits while a collection runs, and for ever once the JVM is dying.
    explicit Held(GcLock& gcLock);
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held();

    /// A collection is waiting: let go soon.
    [[nodiscard]] bool wanted() const { return gcLock_.collections_.load(std::memory_order_relaxed) > 0; }
    /// Counts collections. Addresses and page registrations hold for as long as it is the same.
    [[nodiscard]] uint64_t epoch() const { return gcLock_.epoch_; }

   private:
    GcLock& gcLock_;
  };

  /// Collections nest: holders are admitted again when each has ended.
  void beginCollection();
  void endCollection();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<int> collections_ = 0;
  int holders_ = 0;
  uint64_t epoch_ = 0;
};

}  // namespace sunda
