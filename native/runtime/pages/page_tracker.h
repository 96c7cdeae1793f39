// Tells whether a copy of some of the host's memory is still current. All devices of a process share one.
//
// A page is protected first and copied afterwards. So a copy is current if its page has been protected since before the
// copy began, and still is. Ranges here are of host addresses.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "runtime/pages/protection_policy.h"
#include "runtime/pages/write_protection.h"
#include "runtime/support/range_map.h"
#include "runtime/support/thread_pool.h"

namespace sunda {

class PageTracker {
 public:
  /// A moment, in the order in which pages are protected. Zero is before all.
  using Stamp = uint64_t;

  /// Some pages that a slice wants.
  struct Demand {
    Range pages;
    /// What it reads in them: ascending multiples of eight, to which `shift` is to be added.
    std::vector<Range> data;
    uint64_t shift = 0;
    uint64_t epoch = 0;  ///< GcLock::Held::epoch.
    uint32_t threads = 1;
    /// Off the heap: whether a GPU's driver has pinned this address for another library.
    std::function<bool(uint64_t address)> isPinnedByOthers;
  };

  /// While it lives, no other thread changes what the tracker knows.
  class Lock {
   public:
    explicit Lock(PageTracker& tracker) : tracker_(tracker), lock_(tracker.mutex_) {}

    /// Finds out which of these addresses' pages have been written.
    void scan(Range addresses, uint32_t threads) const;
    /// Scans them, and protects those that are likely to pay. Returns the bytes that no slice had wanted before.
    [[nodiscard]] uint64_t track(const Demand& demand) const;
    /// A device has written to these addresses directly.
    void wrote(Range addresses) const;
    /// Those are in use, and what the device wrote is no reason to leave them unprotected.
    void resample(Range addresses) const { tracker_.policy_.resample(addresses); }
    /// The heap's pages here have been the same physical ones since then, unless they were discarded. Nothing if it
    /// cannot be told.
    [[nodiscard]] std::optional<Stamp> mappedSince(Range pages) const;

    /// Shows `take` the parts that had not changed between that moment and their last scan, in ascending order.
    template <class Take>
    void forEachUnchanged(Range addresses, Stamp since, Take take) const {
      tracker_.protectedSince_.forEach(addresses, [&](Range part, Stamp stamp) {
        if (stamp <= since) take(part);
      });
    }

   private:
    PageTracker& tracker_;
    std::lock_guard<AdaptiveMutex> lock_;
  };

  /// Why this process cannot track pages, if so.
  [[nodiscard]] static const std::optional<std::string>& refusal();
  /// The one for the heap at these addresses, for as long as anyone holds it. Null if it is refused.
  [[nodiscard]] static std::shared_ptr<PageTracker> of(Range heap);

  explicit PageTracker(Range heap) : heap_(heap) {}

  [[nodiscard]] Stamp now() const { return clock_; }
  /// Counts a round of the idle reaper.
  void reapIdle();

 private:
  using Search = std::vector<Range> (WriteProtection::*)(Range pages) const;

  [[nodiscard]] std::vector<Range> find(Search search, Range pages, uint32_t threads) const;
  void forget(Range pages);
  /// Whether they are those of a leased file, which count as protected until its version changes.
  [[nodiscard]] bool trackFile(Range pages);
  [[nodiscard]] bool enrolHeap(Range pages);
  /// Leaves in `pages` those that may be protected.
  void enrolOffHeap(std::vector<Range>& pages, const Demand& demand);
  void protect(std::vector<Range> pages, const Demand& demand);

  const Range heap_;
  const WriteProtection protection_;
  std::atomic<Stamp> clock_ = 1;

  AdaptiveMutex mutex_;
  RangeMap protectedSince_;  ///< Only the pages that still were at their last scan.
  RangeMap mappedSince_;     ///< Of the heap.
  RangeMap enrolledOffHeap_;
  RangeMap fileVersions_;
  ProtectionPolicy policy_;
};

}  // namespace sunda
