#include "runtime/transfer/mirror.h"

namespace sunda {
namespace {

/// So much is copied between two looks at the GC lock.
constexpr uint64_t kStepBytes = 32 << 20;
/// More than this is never in the queue, where it could not be taken back.
constexpr uint64_t kMostQueuedBytes = 256 << 20;

}  // namespace

uint64_t Mirror::bytesToStage() const {
  uint64_t bytes = walk.listBytes() + totalSize(walk.written()) / 128 + columns.bytes() / 8;
  for (const Range& run : walk.read()) {
    const auto host = reinterpret_cast<uint64_t>(walk.onHost(run.start));
    pinned.split({host, host + run.size()},
                 [&](Range part, uint64_t address) { bytes += address == 0 ? part.size() : 0; });
  }
  return bytes;
}

std::optional<uint64_t> Mirror::copyCards(TransferQueue& transfers, const std::function<bool()>& giveUp) const {
  uint64_t bytes = 0;
  for (Range rest : without(walk.read(), borrowed)) {
    while (!rest.empty()) {
      const uint64_t size = std::min(rest.size(), kStepBytes - bytes % kStepBytes);
      const auto host = reinterpret_cast<uint64_t>(walk.onHost(rest.start));
      pinned.split({host, host + size}, [&](Range part, uint64_t address) {
        const uint64_t target = base + rest.start + (part.start - host);
        if (address != 0) return transfers.sendPinned(address, target, part.size());
        transfers.send(reinterpret_cast<const std::byte*>(part.start), target, part.size());
      });
      rest.start += size;
      bytes += size;
      if (bytes % kMostQueuedBytes == 0) transfers.wait();
      if (bytes % kStepBytes == 0 && giveUp()) return std::nullopt;
    }
  }
  return bytes + columns.sendLists(transfers);
}

void Mirror::copyBorrowed(TransferQueue& transfers, uint64_t sourceBase) const {
  for (const Range& run : borrowed) transfers.copyOnDevice(sourceBase + run.start, base + run.start, run.size());
}

uint64_t Mirror::restoreReferences(TransferQueue& transfers) const {
  const ObjectLayout& layout = walk.walker().layout();
  const uint32_t shift = layout.referenceBytes == 4 ? layout.referenceShift : 0;
  uint64_t bytes = 0;
  for (const Visit& visit : walk.visits()) {
    const std::vector<Walker::Edge>& edges = walk.walker().nodes()[visit.node].edges;
    for (size_t i = 0; i < edges.size() && edges[i].offset != Walker::Edge::kCase; i++) {
      transfers.scatter(visit.objects(), visit.edge(i), visit.rows, layout.referenceBytes, base + edges[i].offset,
                        shift);
      bytes += visit.rows * layout.referenceBytes;
    }
    for (const auto& [place, slots] : visit.snapshots) transfers.send(slots, base + place.start, place.size());
    bytes += visit.elementSlots.size();
  }
  return bytes;
}

void Mirror::fillTwin(TransferQueue& transfers) const {
  uint64_t target = twin;
  for (const Range& run : walk.written()) {
    transfers.copyOnDevice(base + run.start, target, run.size());
    target += run.size();
  }
  columns.gatherBefore(transfers);
}

}  // namespace sunda
