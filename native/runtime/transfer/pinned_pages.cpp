#include "runtime/transfer/pinned_pages.h"

#include <unistd.h>

#include <utility>

namespace sunda {
namespace {

constexpr uint64_t kLeastBytes = 256 << 10;
/// A collection may have to wait while this much is pinned.
constexpr uint64_t kMostBytesAtOnce = 64 << 20;
constexpr uint64_t kMostWaste = 32;
/// Pinning and unpinning cost what so many slices save.
constexpr uint64_t kSlicesToPay = 4;

}  // namespace

PinCache::PinCache(Driver& driver, const HeapRange& heap, PageTracker* tracker)
    : driver_(driver),
      heap_(heap),
      tracker_(heap.fixed || heap.discardsPages ? nullptr : tracker),
      mostBytes_(static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * kPageBytes / 4) {}

std::vector<Range> PinCache::worthPinning(const std::vector<Range>& cards) const {
  if (totalSize(cards) < kLeastBytes) return {};
  std::vector<Range> addresses;
  addresses.reserve(cards.size());
  for (const Range& range : cards) addresses.push_back(shifted(range, heap_.base));
  return denseRuns(addresses, {std::max(heap_.commitGranule, kPageBytes), 0, kLeastBytes, kMostWaste});
}

void PinCache::grow(const std::vector<Range>& cards, Demand demand, const GcLock::Held& held) {
  const std::vector<Range> wanted = worthPinning(cards);
  if (wanted.empty()) return;
  const std::lock_guard lock(mutex_);
  if (!noticeCollections(held)) return;
  if (std::exchange(lastSeen_, demand.slice) != demand.slice) pinsMore_ = pinning_.take(1) == 0;
  for (Range rest : wanted) {
    while (!rest.empty()) {
      const auto next = pins_.upper_bound(rest.start);
      const uint64_t free = next == pins_.end() ? rest.end : next->second.start;
      if (free <= rest.start) {
        rest.start = next->first;
        continue;
      }
      const Range gap{rest.start, std::min({rest.end, free, rest.start + kMostBytesAtOnce})};
      rest.start = gap.end;
      if (!wantedEnough(gap, demand) || !pinsMore_ || held.wanted() || bytes_ + gap.size() > mostBytes_) continue;
      const PageTracker::Stamp mappedAt = replacedAt(gap);
      if (mappedAt == UINT64_MAX) continue;
      pins_.emplace(gap.end, Pin{gap.start, driver_.pin(gap), mappedAt});
      bytes_ += gap.size();
    }
  }
}

PinnedPages PinCache::find(const std::vector<Range>& cards, Demand demand, const GcLock::Held& held) {
  PinnedPages found;
  const std::vector<Range> wanted = worthPinning(cards);
  if (wanted.empty()) return found;
  const std::lock_guard lock(mutex_);
  if (!noticeCollections(held)) return found;
  for (const Range& range : wanted) {
    for (auto next = pins_.upper_bound(range.start); next != pins_.end() && next->second.start < range.end;) {
      Pin& pin = next->second;
      // Only this part is known to hold objects, and so to stay as it is.
      const Range pages = overlap(range, {pin.start, next->first});
      if (replacedAt(pages) > pin.madeAt) {
        next = pin.memory.use_count() > 1 || held.wanted() ? std::next(next) : endEarly(next, demand.slice);
        continue;
      }
      if (std::exchange(pin.lastSlice, demand.slice) != demand.slice) pin.slices++;
      pin.idle.end();
      if (pin.memory) found.pieces.push_back({pages, pin.memory->address + (pages.start - pin.start), pin.memory});
      ++next;
    }
  }
  return found;
}

PageTracker::Stamp PinCache::replacedAt(Range pages) const {
  return tracker_ == nullptr ? 0 : PageTracker::Lock(*tracker_).mappedSince(pages).value_or(UINT64_MAX);
}

void PinCache::reapIdle() {
  if (heap_.fixed) return;
  // One at a time, so that a slice that comes meanwhile need not wait for all.
  for (uint64_t address = 0;; std::this_thread::yield()) {
    const std::lock_guard lock(mutex_);
    const auto pin = pins_.upper_bound(address);
    if (pin == pins_.end()) return;
    address = pin->first;
    if (pin->second.memory.use_count() <= 1 && pin->second.idle.age()) end(pin);
  }
}

bool PinCache::noticeCollections(const GcLock::Held& held) {
  if (heap_.fixed || tracker_ != nullptr || epoch_ == held.epoch()) return true;
  while (!pins_.empty()) {
    if (held.wanted()) return false;
    endEarly(pins_.begin(), lastSeen_);
  }
  demands_.clear();
  epoch_ = held.epoch();
  return true;
}

PinCache::Pins::iterator PinCache::endEarly(Pins::iterator pin, uint64_t slice) {
  if (std::exchange(lastJudged_, slice) != slice) {
    pin->second.slices < kSlicesToPay ? pinning_.failed() : pinning_.succeeded();
  }
  return end(pin);
}

PinCache::Pins::iterator PinCache::end(Pins::iterator pin) {
  const Range pages{pin->second.start, pin->first};
  for (uint64_t block = pages.start / kLeastBytes; block < divideUp(pages.end, kLeastBytes); block++) {
    demands_.erase(block);
  }
  bytes_ -= pages.size();
  return pins_.erase(pin);
}

bool PinCache::wantedEnough(Range pages, Demand latest) {
  uint64_t blocks = 0;
  uint64_t known = 0;
  for (uint64_t block = pages.start / kLeastBytes; block < divideUp(pages.end, kLeastBytes); block++) {
    blocks++;
    Demand& demand = demands_.try_emplace(block, latest).first->second;
    if (std::exchange(demand.slice, latest.slice) != latest.slice) demand.slices++;
    if (demand.slices >= 2) known++;
  }
  return 2 * known > blocks;
}

}  // namespace sunda
