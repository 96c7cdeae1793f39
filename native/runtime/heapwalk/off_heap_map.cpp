#include "runtime/heapwalk/off_heap_map.h"

#include "runtime/heapwalk/card_table.h"

namespace sunda {

RegionPlaces::RegionPlaces(std::vector<Range> touched) : touched_(std::move(touched)) {
  for (const Range& range : touched_) {
    if (!range.empty()) blocksOnHost_.push_back(roundOut(range, CardTable::kCardBytes));
  }
  coalesce(blocksOnHost_);
}

void RegionPlaces::place(std::span<const uint64_t> starts) {
  blocks_.clear();
  shifts_.clear();
  for (size_t i = 0; i < starts.size(); i++) blocks_.push_back({starts[i], blocksOnHost_[i]});
  for (const Range& range : touched_) {
    const auto block = std::ranges::find_if(blocks_, [&](const Block& each) { return range.start < each.host.end; });
    shifts_.push_back(range.empty() ? 0 : block->start - block->host.start);
  }
  std::ranges::sort(blocks_, {}, &Block::start);
}

void RegionPlaces::placeTightly(uint64_t first) {
  std::vector<uint64_t> starts;
  // The gap keeps runs of cards from joining across blocks.
  for (const Range& host : blocksOnHost_) first = starts.emplace_back(first + CardTable::kCardBytes) + host.size();
  place(starts);
}

std::byte* RegionPlaces::hostAddress(uint64_t reference) const {
  const Block& block = *std::prev(std::ranges::upper_bound(blocks_, reference, {}, &Block::start));
  return reinterpret_cast<std::byte*>(block.host.start + (reference - block.start));
}

}  // namespace sunda
