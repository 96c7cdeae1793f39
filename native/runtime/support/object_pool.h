#pragma once

#include <algorithm>
#include <exception>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/support/idle_reaper.h"
#include "runtime/support/thread_pool.h"

namespace sunda {

/// Lends each of its things to one slice at a time, always the first that is free. So the last ones serve only the
/// rare moments of most callers, and can stay small and be freed.
///
/// `T::age` counts a round of the idle reaper, and gives the bytes that the thing has long held for nothing.
template <class T>
class ObjectPool {
 public:
  /// A slice that ends in an exception leaves what it borrowed in an unknown state, so that is destroyed.
  struct Return {
    ObjectPool* pool;
    size_t rank;
    int exceptions = std::uncaught_exceptions();

    void operator()(T* borrowed) const {
      std::unique_ptr<T> owned(borrowed);
      if (std::uncaught_exceptions() > exceptions) owned.reset();
      pool->takeBack(rank, std::move(owned));
    }
  };
  using Loan = std::unique_ptr<T, Return>;

  /// A new one is made of these parts.
  template <class... Parts>
  [[nodiscard]] Loan borrow(Parts&&... parts) {
    std::unique_lock lock(mutex_);
    const size_t rank = std::ranges::find(places_, false, &Place::isLent) - places_.begin();
    if (rank == places_.size()) places_.emplace_back();
    places_[rank].isLent = true;
    Loan loan(places_[rank].thing.release(), {this, rank});
    lock.unlock();
    try {
      if (!loan) loan.reset(new T(std::forward<Parts>(parts)...));
    } catch (...) {
      takeBack(rank, nullptr);
      throw;
    }
    return loan;
  }

  /// False if there was none.
  bool freeIdle() {
    return freeIf([](Place& /*place*/) { return true; });
  }

  /// Counts a round, and frees those that have long been idle or too large.
  void reapIdle() {
    freeIf([](Place& place) { return place.idle.age() || place.thing->age() > kMostSpareBytes; });
  }

 private:
  static constexpr uint64_t kMostSpareBytes = 4 << 20;

  struct Place {
    std::unique_ptr<T> thing;
    bool isLent = false;
    IdleCounter idle{};
  };

  void takeBack(size_t rank, std::unique_ptr<T> thing) {
    const std::lock_guard lock(mutex_);
    places_[rank] = {std::move(thing)};
  }

  bool freeIf(bool (*goes)(Place&)) {
    std::vector<std::unique_ptr<T>> going;
    const std::lock_guard lock(mutex_);
    for (Place& place : places_) {
      if (place.thing && goes(place)) going.push_back(std::move(place.thing));
    }
    return !going.empty();
  }

  AdaptiveMutex mutex_;
  std::vector<Place> places_;
};

}  // namespace sunda
