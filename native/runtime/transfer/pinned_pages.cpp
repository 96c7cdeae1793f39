#include "runtime/transfer/pinned_pages.h"

#include <unistd.h>

#include <utility>

namespace sunda {
namespace {

constexpr uint64_t kPageBytes = 4096;
constexpr uint64_t kLeastBytes = 256 << 10;
/// A collection may have to wait while this much is pinned.
constexpr uint64_t kMostBytesAtOnce = 64 << 20;
/// Pages are pinned if the footprint has at least one byte in so many of them.
constexpr uint64_t kMostWaste = 32;
/// Pinning and unpinning cost what so many slices save.
constexpr uint64_t kSlicesToPay = 4;

}  // namespace

PinCache::PinCache(Driver& driver, const HeapRange& heap)
    : driver_(driver), heap_(heap), mostBytes_(static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * kPageBytes / 4) {}

std::vector<Range> PinCache::worthPinning(std::span<const Range> extent, uint64_t heapBase) const {
  const uint64_t granule = std::max(heap_.commitGranule, kPageBytes);
  std::vector<Range> worth;
  Range pages;
  uint64_t used = 0;
  const auto close = [&] {
    if (used >= kLeastBytes && used * kMostWaste >= pages.size()) worth.push_back(pages);
  };
  for (const Range& range : extent) {
    const Range next = roundOut({heapBase + range.start, heapBase + range.end}, granule);
    if (next.start > pages.end) {
      close();
      pages.start = next.start;
      used = 0;
    }
    pages.end = next.end;
    used += range.size();
  }
  close();
  return worth;
}

PinnedPages PinCache::acquire(std::span<const Range> extent, uint64_t heapBase, Demand demand,
                              const GcLock::Held& held) {
  const std::vector<Range> wanted = worthPinning(extent, heapBase);
  PinnedPages found;
  const std::lock_guard lock(mutex_);
  if (!dropStale(held)) return found;
  if (std::exchange(lastSeen_, demand.lastSlice) != demand.lastSlice) pinsMore_ = pinning_.take(1) == 0;
  for (Range rest : wanted) {
    while (!rest.empty()) {
      auto next = pins_.upper_bound(rest.start);
      auto pin = next == pins_.begin() ? pins_.end() : std::prev(next);
      if (pin == pins_.end() || pin->second.end <= rest.start) {
        const uint64_t free = next == pins_.end() ? rest.end : next->first;
        const Range gap{rest.start, std::min({rest.end, free, rest.start + kMostBytesAtOnce})};
        rest.start = gap.end;
        if (!wantedEnough(gap, demand) || !pinsMore_ || held.wanted() || bytes_ + gap.size() > mostBytes_) continue;
        pin = pins_.emplace(gap.start, Pin{gap.end, driver_.pin(gap)}).first;
        bytes_ += gap.size();
      }
      const auto& [end, memory] = pin->second;
      const bool listed = !found.pieces.empty() && found.pieces.back().pages.end == end;
      if (memory && !listed) found.pieces.push_back({{pin->first, end}, memory->address});
      rest.start = end;
    }
  }
  if (found.pieces.empty()) return found;
  if (std::exchange(lastServed_, demand.lastSlice) != demand.lastSlice) slicesServed_++;
  users_++;
  found.use.reset(&users_);
  idle_.end();
  return found;
}

void PinCache::reapIdle() {
  // One at a time, so that a slice that comes meanwhile need not wait for all.
  for (;; std::this_thread::yield()) {
    const std::lock_guard lock(mutex_);
    if (heap_.fixed || pins_.empty() || users_ > 0 || !idle_.age()) return;
    bytes_ -= pins_.begin()->second.end - pins_.begin()->first;
    pins_.erase(pins_.begin());
  }
}

bool PinCache::dropStale(const GcLock::Held& held) {
  if (heap_.fixed || epoch_ == held.epoch()) return true;
  while (!pins_.empty()) {
    if (held.wanted()) return false;
    pins_.erase(pins_.begin());
  }
  if (bytes_ > 0) slicesServed_ < kSlicesToPay ? pinning_.failed() : pinning_.succeeded();
  bytes_ = slicesServed_ = 0;
  demands_.clear();
  epoch_ = held.epoch();
  return true;
}

bool PinCache::wantedEnough(Range pages, Demand latest) {
  uint64_t blocks = 0;
  uint64_t known = 0;
  for (uint64_t block = pages.start / kLeastBytes; block < divideUp(pages.end, kLeastBytes); block++) {
    blocks++;
    Demand& demand = demands_.try_emplace(block, latest).first->second;
    if (std::exchange(demand.lastSlice, latest.lastSlice) != latest.lastSlice) demand.slices++;
    if (demand.slices >= 2) known++;
  }
  return 2 * known > blocks;
}

}  // namespace sunda
