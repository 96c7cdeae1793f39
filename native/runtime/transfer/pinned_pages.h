// Heap pages that the device can copy from and to without staging.
//
// Pinning costs as much as staging once, so pages are pinned only when a second slice wants them, or a later one
// if collections have been ending pins before they paid. A collector may give
// pages back and take new ones at the same address, which would leave a pin on the old ones unnoticed. So only blocks
// with live objects are pinned, and unless the heap is fixed, every collection ends all pins.
#pragma once

#include <map>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "runtime/device/driver.h"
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
  };

  struct Leave {
    void operator()(std::atomic<uint32_t>* users) const { --*users; }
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
  /// Counts them as in use.
  std::unique_ptr<std::atomic<uint32_t>, Leave> use;
};

class PinCache {
 public:
  /// The last slice that wanted some pages, and how many have.
  struct Demand {
    uint64_t lastSlice = 0;
    uint32_t slices = 1;
  };

  PinCache(Driver& driver, const HeapRange& heap);

  /// The pins for a footprint, whose ascending `extent` starts from the host address `heapBase`. The chunks of one
  /// slice give the same `demand`, which is what pages that nobody has wanted yet start with.
  [[nodiscard]] PinnedPages acquire(std::span<const Range> extent, uint64_t heapBase, Demand demand,
                                    const GcLock::Held& held);
  /// Counts a round. Pins that have long been idle end, since they may hold pages that the heap has given back.
  void reapIdle();

 private:
  struct Pin {
    uint64_t end = 0;
    std::unique_ptr<Memory> memory;  ///< Null if the driver refused.
  };

  [[nodiscard]] std::vector<Range> worthPinning(std::span<const Range> extent, uint64_t heapBase) const;
  [[nodiscard]] bool dropStale(const GcLock::Held& held);
  [[nodiscard]] bool wantedEnough(Range pages, Demand latest);

  Driver& driver_;
  const HeapRange heap_;
  const uint64_t mostBytes_;

  AdaptiveMutex mutex_;
  uint64_t epoch_ = 0;
  uint64_t bytes_ = 0;
  std::map<uint64_t, Pin> pins_;
  std::atomic<uint32_t> users_ = 0;
  IdleCounter idle_;
  uint64_t slicesServed_ = 0;
  uint64_t lastServed_ = 0;
  std::unordered_map<uint64_t, Demand> demands_;  ///< By block, since the last collection.
  Backoff pinning_;                               ///< A failure is a collection that ends pins before they have paid.
  uint64_t lastSeen_ = 0;
  bool pinsMore_ = true;
};

}  // namespace sunda
