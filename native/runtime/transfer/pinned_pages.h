// Heap pages that the device can copy from and to without staging.
//
// Pinning costs as much as staging once, so pages are pinned only when a second slice wants them, or a later one if
// pins have been ending before they paid. A collector may give pages back and take new ones at the same address, which
// would leave a pin on the old ones. So only blocks with live objects are pinned, and the page tracker is asked before
// each use whether their mapping has been replaced. Where it cannot tell, every collection ends all pins, unless the
// heap is fixed.
#pragma once

#include <map>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "runtime/device/driver.h"
#include "runtime/pages/page_tracker.h"
#include "runtime/support/backoff.h"
#include "runtime/support/idle_reaper.h"
#include "runtime/support/thread_pool.h"

namespace sunda {

/// Some pinned host addresses, in ascending order. Valid while the GC lock is held.
class PinnedPages {
 public:
  struct Piece {
    Range pages;
    uint64_t address = 0;  ///< The device's for their start.
    std::shared_ptr<const Memory> pin;
  };

  /// The first piece that ends after this host address.
  [[nodiscard]] auto pieceFrom(uint64_t host) const {
    return std::ranges::upper_bound(pieces, host, {}, [](const Piece& each) { return each.pages.end; });
  }

  /// Cuts a range of host addresses into parts, and shows `take` each with its device address, or zero.
  template <class Take>
  void split(Range range, Take take) const {
    for (auto piece = pieceFrom(range.start); piece != pieces.end() && piece->pages.start < range.end; ++piece) {
      const Range pinned = overlap(range, piece->pages);
      if (range.start < pinned.start) take(Range{range.start, pinned.start}, uint64_t{0});
      take(pinned, piece->address + (pinned.start - piece->pages.start));
      range.start = pinned.end;
    }
    if (!range.empty()) take(range, uint64_t{0});
  }

  std::vector<Piece> pieces;
};

class PinCache {
 public:
  /// The chunks of one slice ask with the same.
  struct Demand {
    uint64_t slice = 0;
    uint32_t slices = 1;  ///< What pages that nobody has wanted yet start with.
  };

  /// `tracker` may be null.
  PinCache(Driver& driver, const HeapRange& heap, PageTracker* tracker);

  /// Pins the pages of these ascending cards of the heap, where that is likely to pay. A pinned page counts as written.
  void grow(const std::vector<Range>& cards, Demand demand, const GcLock::Held& held);
  [[nodiscard]] PinnedPages find(const std::vector<Range>& cards, Demand demand, const GcLock::Held& held);
  /// Counts a round. Pins that have long been idle end, since they may hold pages that the heap has given back.
  void reapIdle();

 private:
  struct Pin {
    uint64_t start = 0;
    std::shared_ptr<const Memory> memory;  ///< Null if the driver refused.
    PageTracker::Stamp madeAt = 0;
    uint64_t lastSlice = 0;
    uint64_t slices = 0;
    IdleCounter idle;
  };
  using Pins = std::map<uint64_t, Pin>;  ///< By their ends.

  [[nodiscard]] std::vector<Range> worthPinning(const std::vector<Range>& cards) const;
  /// False if it gave way to a collection.
  [[nodiscard]] bool noticeCollections(const GcLock::Held& held);
  /// The latest moment at which any of these pages may have been replaced.
  [[nodiscard]] PageTracker::Stamp replacedAt(Range pages) const;
  Pins::iterator endEarly(Pins::iterator pin, uint64_t slice);
  Pins::iterator end(Pins::iterator pin);
  [[nodiscard]] bool wantedEnough(Range pages, Demand latest);

  Driver& driver_;
  const HeapRange heap_;
  PageTracker* const tracker_;  ///< Null unless it is needed, and can tell.
  const uint64_t mostBytes_;

  AdaptiveMutex mutex_;
  uint64_t epoch_ = 0;
  uint64_t bytes_ = 0;
  Pins pins_;
  std::unordered_map<uint64_t, Demand> demands_;  ///< By block: the last slice that wanted it, and how many have.
  Backoff pinning_;                               ///< A failure is a pin that has to end before it has paid.
  uint64_t lastJudged_ = UINT64_MAX;
  uint64_t lastSeen_ = UINT64_MAX;
  bool pinsMore_ = true;
};

}  // namespace sunda
