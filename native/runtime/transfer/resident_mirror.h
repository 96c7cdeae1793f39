// The mirror that a device keeps from call to call, and that all of its slices share. A slice copies into it only what
// the page tracker cannot show to be there already. Ranges here are of References.
//
// Slices run in it side by side as long as none can disturb another: see Claim. One that has to wait for longer than
// copying its data would take, or that would find little here, gets a mirror of its own instead.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/heapwalk/walk.h"
#include "runtime/pages/page_tracker.h"
#include "runtime/transfer/resident_space.h"

namespace sunda {

/// Whether the resident mirror is worth more to a slice than overlapping its copies would be.
[[nodiscard]] constexpr bool savesEnough(uint64_t savedBytes, uint64_t bytesBothWays) {
  return savedBytes > 0 && 4 * savedBytes >= bytesBothWays;
}

class ResidentMirror {
 public:
  /// A slice's right to its cards. Nothing of the slice may be left in a queue when it ends.
  class Claim {
   public:
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    /// What was not sent, and what the kernel may have written without a commit, no longer counts as copied.
    ~Claim();

    /// All that `cards` and `stale` name has arrived.
    void markSent();
    void markCommitted() { isCommitted_ = true; }

    uint64_t base = 0;
    std::vector<Range> cards;  ///< To be copied from the host.
    std::vector<Range> stale;  ///< Those, and the rest of the footprint that the mirror does not hold.
    bool hasCompany = false;   ///< Other slices may be waiting for `markSent`.

   private:
    friend ResidentMirror;
    Claim() = default;
    [[nodiscard]] bool mustWaitFor(const Claim& earlier) const;

    ResidentMirror* mirror_ = nullptr;  ///< Null until it is granted.
    std::vector<Range> extent_;
    std::vector<Range> writes_;
    std::vector<Range> references_;
    std::atomic<bool> isSent_ = false;
    bool isCommitted_ = false;
  };

  struct Request {
    uint64_t epoch = 0;
    uint32_t threads = 1;
    bool wantsClaim = false;
    Clock::duration longestWait{};
    std::function<bool()> giveUp;
  };

  struct Finding {
    std::vector<Range> tracked;  ///< The footprint's protected pages.
    uint64_t savedBytes = 0;     ///< What of the footprint need not cross the bus while those stay so.
    uint64_t newBytes = 0;       ///< What no slice has wanted before, and so may yet be saved.
    std::unique_ptr<Claim> claim;
  };

  /// Without a tracker it holds nothing.
  ResidentMirror(DeviceMemory& memory, PageTracker* tracker, const HeapRange& heap)
      : driver_(memory.driver), tracker_(tracker), heapBase_(heap.base), space_(memory, heap.references()) {}

  /// Tracks the footprint's pages. With a claim, the walk's regions have been moved to where this mirror has them.
  [[nodiscard]] Finding visit(Walk& walk, const Request& request);
  /// A device has written to these cards of the heap directly: under this claim, or else from another mirror.
  void delivered(const std::vector<Range>& cards, const Claim* source);

  /// Frees what was used longest ago. False if all is in use.
  bool evictOldest();
  /// Counts a round, and frees what has long been idle.
  void reapIdle();

 private:
  using Lock = PageTracker::Lock;

  /// Cards that lie together on the host.
  struct Run {
    Range cards;
    uint64_t shift = 0;  ///< Added to a Reference, gives its host address.
  };

  [[nodiscard]] std::vector<Run> runsOf(const Walk& walk) const;
  /// Adds the runs that the kernel overwrites and that this mirror holds for others, and scans them.
  void addOutputs(std::vector<Run>& runs, const Walk& walk, const Lock& lock, uint32_t threads) const;
  [[nodiscard]] std::vector<Range> currentIn(std::span<const Run> runs, const Lock& lock) const;
  [[nodiscard]] bool placeRegions(Walk& walk);
  [[nodiscard]] std::unique_ptr<Claim> awaitClaim(Walk& walk, std::vector<Run> runs, const Request& request,
                                                  std::optional<Lock>& lock);
  [[nodiscard]] bool provide(const std::vector<Range>& reach, const Request& request);
  [[nodiscard]] bool isUnclaimed(Range references) const;

  Driver& driver_;
  PageTracker* const tracker_;
  const uint64_t heapBase_;

  /// Held while memory is mapped or unmapped, and taken before the tracker's lock. Mapping may evict.
  std::recursive_mutex mapping_;
  std::atomic<uint64_t> claimsChanged_ = 0;

  // Under the tracker's lock.
  ResidentSpace space_;
  RangeMap copiedAt_;  ///< The moment before each copy began.
  std::vector<const Claim*> claims_;
  uint32_t waiting_ = 0;
};

}  // namespace sunda
