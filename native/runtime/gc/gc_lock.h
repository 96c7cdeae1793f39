#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace sunda {

/// Keeps collections and users of raw heap addresses apart. A collection closes the gate and waits until all inside
/// have left; nothing inside may call JNI or wait for a Java thread.
class Gate {
 public:
  /// Proof of being inside. Objects stand still while it lives.
  class Pass {
   public:
    /// Waits while a collection runs, and for ever once the JVM is dying.
    explicit Pass(Gate& gate);
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass();

    /// A collection is waiting: leave soon.
    [[nodiscard]] bool wanted() const { return gate_.closed_.load(std::memory_order_relaxed) > 0; }
    /// Counts collections. Addresses and page registrations hold for as long as it is the same.
    [[nodiscard]] uint64_t epoch() const { return gate_.epoch_; }

   private:
    Gate& gate_;
  };

  /// Calls nest: the gate opens when each close has had its open.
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
