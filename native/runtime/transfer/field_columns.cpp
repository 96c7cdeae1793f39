#include "runtime/transfer/field_columns.h"

#include <algorithm>
#include <map>

namespace sunda {
namespace {

/// Shorter lists are joined, and then cut into blocks of the larger size.
constexpr uint64_t kLeastRows = 256;
constexpr uint64_t kJoinedRows = 4096;
/// The host misses its cache for every object, or for every other one where they are neighbours.
constexpr uint64_t kCommitBytesForAnObject = 24;

/// The arrays of references that are too long to send twice, by their place on the host. One that the walk has read
/// twice is left out, since another thread may have changed it in between, and the mirror holds only one reading.
std::vector<Visit::Snapshot> longArrays(const Walk& walk) {
  std::multimap<Reference, Visit::Snapshot> all;
  for (const Visit& visit : walk.visits()) {
    if (walk.walker().nodes()[visit.node].elementsAliased) continue;
    for (const Visit::Snapshot& array : visit.snapshots) {
      if (array.place.size() >= TransferQueue::kLongBytes) all.emplace(array.place.start, array);
    }
  }
  std::vector<Visit::Snapshot> arrays;
  for (const auto& [start, array] : all) {
    if (all.count(start) == 1) arrays.push_back(array);
  }
  std::ranges::sort(arrays, {}, &Visit::Snapshot::slots);
  return arrays;
}

}  // namespace

FieldColumns::FieldColumns(const Walk& walk) : walker_(walk.walker()) {
  if (std::ranges::none_of(walker_.nodes(), changesFields)) return;
  const uint64_t slotBytes = walker_.layout().referenceBytes;
  const std::vector<Visit::Snapshot> arrays = longArrays(walk);
  std::map<uint32_t, std::vector<std::byte>> few;
  for (const Visit& visit : walk.visits()) {
    if (!changesFields(walker_.nodes()[visit.node])) continue;
    const std::span objects(visit.objects(), visit.rows * slotBytes);
    if (visit.rows >= kLeastRows) {
      add(visit.node, objects, arrays);
    } else {
      std::ranges::copy(objects, std::back_inserter(few[visit.node]));
    }
  }
  for (auto& [node, list] : few) {
    for (std::span<const std::byte> rest = joinedLists_.emplace_back(std::move(list)); !rest.empty();) {
      const size_t bytes = std::min(rest.size(), kJoinedRows * slotBytes);
      add(node, rest.first(bytes), {});
      rest = rest.subspan(bytes);
    }
  }
}

void FieldColumns::add(uint32_t node, std::span<const std::byte> objects, std::span<const Visit::Snapshot> arrays) {
  Block& block =
      blocks_.emplace_back(Block{node, objects.data(), objects.size() / walker_.layout().referenceBytes, bytes_});
  rows_ += block.rows;
  forEachColumn(block, {0, UINT64_MAX}, [this](const Cells& cells) {
    bytes_ += roundUp(cells.rows.size() * cells.width, CardTable::kCardBytes);
  });

  if (const auto after = std::ranges::upper_bound(arrays, block.objects, {}, &Visit::Snapshot::slots);
      after != arrays.begin()) {
    const auto& [place, slots] = *std::prev(after);
    block.list = place.start + (reinterpret_cast<uint64_t>(block.objects) - reinterpret_cast<uint64_t>(slots));
    block.isListInMirror = block.list + objects.size() <= place.end;
    if (block.isListInMirror) return;
  }
  block.list = listBytes_;
  listBytes_ += objects.size();
}

uint64_t FieldColumns::bytesToCommit() const { return bytes_ + rows_ * kCommitBytesForAnObject; }

void FieldColumns::place(DeviceBuffer& buffer, uint64_t mirrorBase) {
  if (!blocks_.empty()) address_ = buffer.hold(bytesOnDevice());
  mirrorBase_ = mirrorBase;
}

uint64_t FieldColumns::sendLists(TransferQueue& transfers) const {
  const uint64_t slotBytes = walker_.layout().referenceBytes;
  for (const Block& block : blocks_) {
    if (!block.isListInMirror) transfers.send(block.objects, after() + bytes_ + block.list, block.rows * slotBytes);
  }
  return listBytes_;
}

void FieldColumns::gatherBefore(TransferQueue& transfers) const {
  if (std::ranges::any_of(blocks_, &Block::isListInMirror)) transfers.flush();
  for (uint64_t start = 0; start < bytes_; start += TransferQueue::kLongBytes) {
    const Range part{start, std::min(start + TransferQueue::kLongBytes, bytes_)};
    transfers.makeRoom(part.size() / 8);
    gather(transfers, before(), part);
  }
}

void FieldColumns::gather(TransferQueue& transfers, uint64_t set, Range part) const {
  const ObjectLayout& layout = walker_.layout();
  const TransferQueue::Slots slots{layout.referenceBytes, layout.referenceBytes == 4 ? layout.referenceShift : 0};
  auto block = std::prev(std::ranges::upper_bound(blocks_, part.start, {}, &Block::start));
  for (; block != blocks_.end() && block->start < part.end; ++block) {
    const uint64_t list = block->list + (block->isListInMirror ? mirrorBase_ : after() + bytes_);
    forEachColumn(*block, part, [&](const Cells& cells) {
      transfers.gather(list + cells.rows.start * slots.bytes, slots, cells.rows.size(), cells.width,
                       mirrorBase_ + roundDown(cells.field.offset, 4), set + cells.start);
    });
  }
}

}  // namespace sunda
