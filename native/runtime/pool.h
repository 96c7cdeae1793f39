#pragma once

#include <exception>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/janitor.h"
#include "runtime/workers.h"

namespace sunda {

/// Lends each of its things to one slice at a time. `T::age` counts a round, and gives the bytes that the thing has
/// long held for nothing.
template <class T>
class Pool {
 public:
  /// A slice that ends in an exception leaves what it borrowed in an unknown state, so that is destroyed.
  struct Return {
    Pool* pool;
    int exceptions = std::uncaught_exceptions();

    void operator()(T* borrowed) const {
      std::unique_ptr<T> owned(borrowed);
      if (std::uncaught_exceptions() > exceptions) return;
      const std::lock_guard lock(pool->mutex_);
      pool->idle_.push_back({std::move(owned)});
    }
  };
  using Loan = std::unique_ptr<T, Return>;

  /// The one that came back last, or else a new one made of these.
  template <class... Parts>
  [[nodiscard]] Loan borrow(Parts&&... parts) {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      return Loan(new T(std::forward<Parts>(parts)...), {this});
    }
    Loan loan(idle_.back().thing.release(), {this});
    idle_.pop_back();
    return loan;
  }

  void freeIdle() {
    std::vector<Idle> idle;
    const std::lock_guard lock(mutex_);
    idle.swap(idle_);
  }

  /// Counts a round, and frees those that have long been idle or too large.
  void tidy() {
    std::vector<std::unique_ptr<T>> stale;
    const std::lock_guard lock(mutex_);
    for (Idle& each : idle_) {
      if (each.disuse.age() || each.thing->age() > kMostSpareBytes) stale.push_back(std::move(each.thing));
    }
    std::erase_if(idle_, [](const Idle& each) { return !each.thing; });
  }

 private:
  static constexpr uint64_t kMostSpareBytes = 4 << 20;

  struct Idle {
    std::unique_ptr<T> thing;
    Disuse disuse{};
  };

  BriefMutex mutex_;
  std::vector<Idle> idle_;
};

}  // namespace sunda
