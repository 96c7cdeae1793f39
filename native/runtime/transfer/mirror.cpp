#include "runtime/transfer/mirror.h"

namespace sunda {
namespace {

/// So much is copied between two looks at the GC lock.
constexpr uint64_t kStepBytes = 32 << 20;
/// More than this is never in the queue, where it could not be taken back.
constexpr uint64_t kMostQueuedBytes = 256 << 20;
/// So much crosses the bus a second time sooner than another launch starts.
constexpr uint64_t kMostSentTwinBytes = 32 << 10;

}  // namespace

bool Mirror::sendsTwin() const {
  return totalSize(walk.written()) <= kMostSentTwinBytes && borrowed.empty() && without(walk.written(), *cards).empty();
}

uint64_t Mirror::bytesToStage() const {
  // The tables of its moves, the commit's among them.
  uint64_t bytes = totalSize(walk.writes()) / 32 + columns.bytes() / 8;
  if (columns.bytes() > 0 || meet(*stale, walk.references())) bytes += walk.listBytes();
  for (const Range& run : *cards) {
    const auto host = reinterpret_cast<uint64_t>(walk.onHost(run.start));
    pinned.split({host, host + run.size()},
                 [&](Range part, uint64_t address) { bytes += address == 0 ? part.size() : 0; });
  }
  return bytes;
}

std::optional<uint64_t> Mirror::copyCards(TransferQueue& transfers, const std::function<bool()>& giveUp) const {
  uint64_t bytes = 0;
  std::vector<Range> lacking = without(*cards, borrowed);
  if (sendsTwin()) {
    for (const Range& run : walk.written()) {
      transfers.sendTwice(walk.onHost(run.start), base + run.start, twin + bytes, run.size());
      bytes += run.size();
    }
    lacking = without(lacking, walk.written());
  }
  for (Range rest : lacking) {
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
  if (!meet(*stale, walk.references())) return bytes;
  for (const Visit& visit : walk.visits()) {
    const std::vector<Walker::Edge>& edges = walk.walker().nodes()[visit.node].edges;
    const size_t fields = meet(*stale, visit.hull) ? edges.size() : 0;
    for (size_t i = 0; i < fields && edges[i].offset != Walker::Edge::kCase; i++) {
      transfers.scatter(visit.objects(), visit.edge(i), visit.rows, layout.referenceBytes, base + edges[i].offset,
                        shift);
      bytes += visit.rows * layout.referenceBytes;
    }
    for (const auto& [place, slots] : visit.snapshots) {
      for (auto lacking = std::ranges::upper_bound(*stale, place.start, {}, &Range::end);
           lacking != stale->end() && lacking->start < place.end; ++lacking) {
        const Range part = overlap(place, *lacking);
        transfers.send(slots + (part.start - place.start), base + part.start, part.size());
        bytes += part.size();
      }
    }
  }
  return bytes;
}

void Mirror::fillTwin(TransferQueue& transfers) const {
  if (!sendsTwin()) {
    uint64_t target = twin;
    for (const Range& run : walk.written()) {
      transfers.copyOnDevice(base + run.start, target, run.size());
      target += run.size();
    }
  }
  columns.gatherBefore(transfers);
}

}  // namespace sunda
