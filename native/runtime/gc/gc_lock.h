#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace sunda {

/// Keeps collections and users of raw heap addresses apart. A collection closes the GC lock and waits until all inside
/// have left; nothing inside may call JNI or wait for a Java thread.
class GcLock {
 public:
  /// Proof of being inside. Objects stand still while it lives.
  class Held {
   public:
    /// Waits while a collection runs, and for ever once the JVM is dying.
    explicit Held(GcLock& gcLock);
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held();

    /// A collection is waiting: leave soon.
    [[nodiscard]] bool wanted() const { return gcLock_.closed_.load(std::memory_order_relaxed) > 0; }
    /// Counts collections. Addresses and page registrations hold for as long as it is the same.
    [[nodiscard]] uint64_t epoch() const { return gcLock_.epoch_; }

   private:
    GcLock& gcLock_;
  };

  /// Calls nest: the GC lock opens when each close has had its open.
  void close();
  void open();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<int> closed_ = 0;
  int inside_ = 0;
  uint64_t epoch_ = 0;
};

}  // namespace sunda
