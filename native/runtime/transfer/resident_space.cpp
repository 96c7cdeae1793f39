#include "runtime/transfer/resident_space.h"

namespace sunda {
namespace {

constexpr uint64_t kLeastGranule = 1 << 20;
/// A mapping is evicted whole, and a collection may have to wait while one is made.
constexpr uint64_t kMostMappingBytes = 256 << 20;
constexpr uint64_t kLeastMappings = 16;
constexpr size_t kMostOffHeapPlaces = 256;

}  // namespace

ResidentSpace::ResidentSpace(DeviceMemory& memory, Range heap)
    : memory_(memory),
      heap_(heap),
      granule_(std::max(memory.traits.mapGranule, kLeastGranule)),
      offHeap_{roundUp(heap.end, granule_), roundUp(heap.end + 2 * memory.traits.memoryBytes, granule_)} {}

std::vector<Range> ResidentSpace::use(const std::vector<Range>& ranges) {
  uses_++;
  if (!canMap()) return useSpan({ranges.front().start, ranges.back().end});
  const uint64_t most = roundUp(std::min(memory_.traits.memoryBytes / kLeastMappings, kMostMappingBytes), granule_);
  std::vector<Range> missing;
  for (Range rest : roundOut(ranges, granule_)) {
    for (auto next = mappings_.upper_bound(rest.start); !rest.empty();) {
      const uint64_t free = next == mappings_.end() ? rest.end : next->second.references.start;
      if (free > rest.start) {
        rest.start = missing.emplace_back(Range{rest.start, std::min({rest.end, free, rest.start + most})}).end;
        continue;
      }
      Mapping& mapping = (next++)->second;
      mapping.lastUse = uses_;
      mapping.idle.end();
      rest.start = mapping.references.end;
    }
  }
  return missing;
}

// Growing loses all that it holds, so it grows by more than is needed.
std::vector<Range> ResidentSpace::useSpan(Range hull) {
  hull = roundOut(hull, granule_);
  if (mappings_.empty()) return {hull};
  Mapping& mapping = mappings_.begin()->second;
  const Range held = mapping.references;
  if (overlap(held, hull) == hull) {
    mapping.idle.endIfNeeded(hull.size(), held.size());
    return {};
  }
  const uint64_t margin = roundUp(held.size() / 4, granule_);
  const Range wider = overlap({hull.start < held.start ? hull.start - std::min(hull.start, margin) : held.start,
                               hull.end > held.end ? hull.end + margin : held.end},
                              roundOut(heap_, granule_));
  return {wider.size() <= memory_.traits.memoryBytes / 2 ? wider : hull};
}

ResidentSpace::Mapping ResidentSpace::obtain(Range references) {
  if (!canMap()) return {references, memory_.allocate(references.size())};
  const uint64_t lowest = roundDown(heap_.start, granule_);
  if (!reservation_) reservation_ = memory_.driver.reserve(offHeap_.end - lowest);
  return {references, memory_.map(shifted(references, reservation_->address - lowest))};
}

void ResidentSpace::add(Mapping mapping) {
  base_ = mapping.block->address - mapping.references.start;
  mapping.lastUse = uses_;
  const uint64_t end = mapping.references.end;
  mappings_.emplace(end, std::move(mapping));
}

std::optional<ResidentSpace::Mapping> ResidentSpace::takeOldest(const std::function<bool(Range)>& mayGo) {
  auto oldest = mappings_.end();
  for (auto each = mappings_.begin(); each != mappings_.end(); ++each) {
    const bool isOlder = oldest == mappings_.end() || each->second.lastUse < oldest->second.lastUse;
    if (isOlder && mayGo(each->second.references)) oldest = each;
  }
  if (oldest == mappings_.end()) return std::nullopt;
  return std::move(mappings_.extract(oldest).mapped());
}

std::vector<ResidentSpace::Mapping> ResidentSpace::takeIdle(const std::function<bool(Range)>& mayGo) {
  std::vector<Mapping> idle;
  for (auto next = mappings_.begin(); next != mappings_.end();) {
    const auto each = next++;
    if (each->second.idle.age() && mayGo(each->second.references)) {
      idle.push_back(std::move(mappings_.extract(each).mapped()));
    }
  }
  return idle;
}

// Two places may hold copies of one page. Each is checked against the host's page by itself.
std::optional<uint64_t> ResidentSpace::placeOffHeap(Range host) {
  for (const OffHeapPlace& place : places_) {
    if (overlap(place.host, host) == host) return place.start + (host.start - place.host.start);
  }
  // The gap keeps runs of cards from joining across places.
  const uint64_t start =
      (places_.empty() ? offHeap_.start : places_.back().start + places_.back().host.size()) + granule_;
  const Range whole = roundOut(host, granule_);
  if (places_.size() == kMostOffHeapPlaces || start + whole.size() > offHeap_.end) return std::nullopt;
  places_.push_back({whole, start});
  return start + (host.start - whole.start);
}

Range ResidentSpace::forgetOffHeap() {
  places_.clear();
  return offHeap_;
}

}  // namespace sunda
