#include "runtime/transfer/owner_tags.h"

#include <algorithm>
#include <array>
#include <map>

namespace sunda {
namespace {

constexpr uint64_t kAlignment = 256;
static_assert(sizeof(TagTable) <= kAlignment);

/// Covers many small places with few ranges: one for those that begin in each stretch of the heap.
class Cover {
 public:
  void add(Range place) {
    if (place.empty()) return;
    const uint64_t stretch = place.start >> CardTable::kStretchShift;
    if (last_ == hulls_.end() || last_->first != stretch) last_ = hulls_.try_emplace(stretch, place).first;
    last_->second = {std::min(last_->second.start, place.start), std::max(last_->second.end, place.end)};
  }

  /// Closes the narrowest gaps until no more than `most` ranges are left.
  [[nodiscard]] std::vector<Range> ranges(size_t most) const {
    std::vector<Range> all;
    for (const auto& [stretch, hull] : hulls_) all.push_back(roundOut(hull, kAlignment));
    coalesce(all);
    if (all.size() <= most) return all;
    std::vector<Range> gaps;
    for (size_t i = 1; i < all.size(); i++) gaps.push_back({all[i - 1].end, all[i].start});
    std::ranges::sort(gaps, std::greater(), &Range::size);
    gaps.resize(most - 1);
    coalesce(gaps);
    return without({{all.front().start, all.back().end}}, gaps);
  }

 private:
  std::map<uint64_t, Range> hulls_;
  std::map<uint64_t, Range>::iterator last_ = hulls_.end();
};

void addClaimedCells(const Walk& walk, const Visit& visit, Cover& cover) {
  const ObjectLayout& layout = walk.walker().layout();
  const Walker::Node& node = walk.walker().nodes()[visit.node];
  for (const Footprint::FieldAccess& field : node.fields) {
    for (uint64_t row = 0; field.claimed && row < visit.rows; row++) {
      const Reference cell = referenceAt(layout, visit.objects(), row) + field.offset;
      cover.add({cell, cell + layout.sizeOf(field.type)});
    }
  }
  if (!node.elements || !node.elements->claimed) return;
  // Memory off the heap has spans, and no objects.
  for (const Visit::Span& span : visit.spans) cover.add(span.place);
  for (uint64_t row = 0; row < visit.rows; row++) {
    const Reference array = referenceAt(layout, visit.objects(), row);
    const Reference start = array + layout.firstElement(node.elements->type);
    const uint64_t length = lengthOf(layout, array);
    cover.add({start, start + length * layout.sizeOf(node.elements->type)});
  }
}

}  // namespace

OwnerTags::OwnerTags(const Dependences& dependences, const Walk& walk) {
  if (!dependences.tagShift) return;
  Cover cover;
  for (const Visit& visit : walk.visits()) addClaimedCells(walk, visit, cover);
  bytes_ = kAlignment;
  size_t spans = 0;
  for (const Range& range : cover.ranges(TagTable::kSpans)) {
    table_.spans.at(spans++) = {range.start, range.size(), bytes_};
    bytes_ += (range.size() >> *dependences.tagShift) * sizeof(uint32_t);
  }
}

void OwnerTags::place(DeviceBuffer& buffer) {
  if (bytes_ == 0) return;
  address_ = buffer.hold(bytes_);
  for (TagTable::Span& span : table_.spans) span.tags += address_;
}

void OwnerTags::reset(TransferQueue& transfers) const {
  if (bytes_ == 0) return;
  static const std::array<std::byte, 32 << 10> kZeros{};
  transfers.send(reinterpret_cast<const std::byte*>(&table_), address_, sizeof table_);
  const Range tags{address_ + kAlignment, address_ + bytes_};
  transfers.send(kZeros.data(), tags.start, std::min<uint64_t>(kZeros.size(), tags.size()));
  // The device doubles its zeros far faster than the bus would bring them.
  for (uint64_t done = kZeros.size(); done < tags.size(); done *= 2) {
    transfers.flush();
    transfers.copyOnDevice(tags.start, tags.start + done, std::min(done, tags.size() - done));
  }
}

}  // namespace sunda
