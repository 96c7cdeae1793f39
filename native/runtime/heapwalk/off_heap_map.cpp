#include "runtime/heapwalk/off_heap_map.h"

#include "runtime/heapwalk/card_table.h"

namespace sunda {

RegionPlaces::RegionPlaces(std::span<const Range> touched, uint64_t first) {
  std::vector<Range> cards;
  for (const Range& range : touched) {
    if (!range.empty()) cards.push_back(roundOut(range, CardTable::kCardBytes));
  }
  coalesce(cards);
  for (const Range& host : cards) {
    // The gap keeps runs of cards from joining across blocks.
    blocks_.push_back({first + CardTable::kCardBytes, host});
    first = blocks_.back().start + host.size();
  }
  for (const Range& range : touched) {
    const auto block = std::ranges::find_if(blocks_, [&](const Block& each) { return range.start < each.host.end; });
    shifts_.push_back(range.empty() ? 0 : block->start - block->host.start);
  }
}

std::byte* RegionPlaces::hostAddress(uint64_t reference) const {
  const Block& block = *std::prev(std::ranges::upper_bound(blocks_, reference, {}, &Block::start));
  return reinterpret_cast<std::byte*>(block.host.start + (reference - block.start));
}

}  // namespace sunda
