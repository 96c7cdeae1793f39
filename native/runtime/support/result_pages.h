#pragma once

#include <cstdint>
#include <mutex>

#include "runtime/support/range.h"

namespace sunda {

/// The JVM clears a new array on one thread, and in a part of the heap that it has never used, the page faults take
/// that thread far longer than a kernel needs to fill the array. Until the next collection, large arrays lie one after
/// another, so all processors can take those faults beforehand. A wrong guess changes no byte; it only makes pages
/// resident.
class ResultPages {
 public:
  explicit ResultPages(Range heap) : heap_(heap) {}

  /// Before the allocation of a large array, which may come after so many `others` of its size.
  void expect(uint64_t bytes, uint32_t others, uint32_t threads) const;
  /// After it, with the array's addresses.
  void allocated(Range array);
  /// For a thread with time to spare, whose next small objects will lie here.
  void expectAt(Range addresses) const;

 private:
  Range heap_;
  mutable std::mutex mutex_;
  uint64_t lastEnd_ = 0;
  uint64_t gap_ = 0;  ///< Between the last two arrays, as where a collector starts each in a region of its own.
};

}  // namespace sunda
