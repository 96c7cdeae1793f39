#include "runtime/walk.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/heap_copy.h"
#include "runtime/workers.h"

namespace sunda {
namespace {

constexpr uint64_t kBatchSlots = 4096;
constexpr uint64_t kLeastBatchSlots = 256;
constexpr uint64_t kLongBytes = 8 * 1024;
/// Shorter rows are quicker to compare than to deliver one by one.
constexpr uint64_t kLeastProvenBytes = 2048;
constexpr uint32_t kSeenShift = 6;
/// More than any array or region has.
constexpr int64_t kAnyIndex = int64_t{1} << 47;
/// New objects wander through the heap, and would in time touch every page of every table.
constexpr uint32_t kRunsBetweenReleases = 1024;
constexpr uint64_t kMostKeptListBytes = 16 << 20;

/// Shows `take` the place of each run of elements that the items touch in the arrays of a visit.
template <class Take>
void forEachPlace(const ObjectLayout& layout, const Visit& visit, Type type, const std::vector<Range>& indices,
                  Take take) {
  const uint64_t width = layout.sizeOf(type);
  const uint64_t firstElement = layout.firstElement(type);
  for (uint64_t row = 0; row < visit.rows; row++) {
    const Reference array = referenceAt(layout, visit.objects(), row);
    const uint64_t length = *reinterpret_cast<const uint32_t*>(hostAddress(layout, array) + layout.lengthOffset);
    for (const Range& range : indices) {
      if (range.start >= length) break;
      const Reference start = array + firstElement;
      take(Range{start + range.start * width, start + std::min(range.end, length) * width});
    }
  }
}

/// Shows `take` the place, the value and the target node of each slot read that another edge may have read too.
template <class Take>
void forEachContestedSlot(const Walker& walker, const Visit& visit, Take take) {
  const ObjectLayout& layout = walker.layout();
  const Walker::Node& node = walker.nodes()[visit.node];
  for (size_t i = 0; i < node.edges.size(); i++) {
    const Walker::Edge& edge = node.edges[i];
    for (uint64_t row = 0; edge.contested && row < visit.rows; row++) {
      take(referenceAt(layout, visit.objects(), row) + edge.offset, referenceAt(layout, visit.edge(i), row),
           edge.target);
    }
  }
  if (!node.elementsContested) return;
  for (const Visit::Snapshot& snapshot : visit.snapshots) {
    uint64_t row = 0;
    for (Reference place = snapshot.place.start; place < snapshot.place.end; place += layout.referenceBytes) {
      take(place, referenceAt(layout, snapshot.slots, row++), node.elements->target);
    }
  }
}

/// Threads pay only where there are many objects.
uint32_t threadsFor(std::span<const Visit> visits, uint32_t threads) {
  uint64_t slots = 0;
  for (const Visit& visit : visits) slots += visit.batch.count;
  return static_cast<uint32_t>(std::clamp<uint64_t>(slots / kBatchSlots, 1, threads));
}

}  // namespace

Walk::Walk(Range references) : references_(references), readCards_(references), writtenCards_(references) {}

bool Walk::run(const Walker& walker, const Request& request) {
  begin(walker, request);
  for (const Footprint::Root& root : walker.roots()) add(root.node, request.arguments[root.argument]);
  bool complete = spread(request);
  // If another thread changed a slot between two edges' reads, the kernel will see one value along both.
  for (size_t settled = 0; complete && settled < visits_.size() && contestedSlotChanged(request.threads);) {
    settled = visits_.size();
    sawChanges_ = true;
    followEveryValueSeen();
    complete = spread(request);
  }
  collect();
  addRegions(request.arguments);
  return complete;
}

void Walk::begin(const Walker& walker, const Request& request) {
  tidy();
  if (++runs_ % kRunsBetweenReleases == 0) {
    for (const auto& seen : seen_) seen->release();
  }
  walker_ = &walker;
  layout_ = walker.layout();
  threads_ = request.threads;
  tidy_ = false;
  sawChanges_ = false;
  visits_.clear();
  pending_.clear();
  lists_.reset();
  firstBlock_.resize(std::max(firstBlock_.size(), std::min(roundUp(listBytes_ + 1, 1 << 16), kMostKeptListBytes)));
  lists_.emplace(firstBlock_.data(), firstBlock_.size());
  listBytes_ = 0;

  const size_t nodes = walker.nodes().size();
  while (seen_.size() < nodes) seen_.push_back(std::make_unique<SideTable>(references_, kSeenShift));
  stragglers_.resize(seen_.size());
  indices_.resize(seen_.size());
  for (size_t node = 0; node < nodes; node++) {
    const auto& elements = walker.nodes()[node].elements;
    if (!elements) continue;
    Indices& indices = indices_[node];
    indices.ranges.clear();
    indices.proven = request.prove && elements->overwritten && !elements->added && elements->windows.size() == 1;
    if (elements->windows.empty()) indices.ranges.push_back({0, kAnyIndex});
    for (const Window& window : elements->windows) {
      const auto cover =
          window.cover(request.arguments, request.first, request.end).value_or(Window::Cover{0, kAnyIndex});
      indices.proven = indices.proven && cover.dense;
      indices.ranges.push_back({static_cast<uint64_t>(std::max<int64_t>(cover.first, 0)),
                                static_cast<uint64_t>(std::max<int64_t>(cover.end, 0))});
    }
    coalesce(indices.ranges);
  }
}

bool Walk::spread(const Request& request) {
  for (std::vector<Visit> level;; level.clear()) {
    for (const uint32_t node : straggling_) {
      std::vector<std::byte>& slots = stragglers_[node];
      std::byte* kept = allocate(slots.size());
      std::ranges::copy(slots, kept);
      addBatches(node, {kept, slots.size()});
      slots.clear();
    }
    straggling_.clear();
    if (pending_.empty()) return true;
    level.swap(pending_);

    std::atomic<bool> gaveUp = false;
    Workers::forEach(level.size(), threadsFor(level, request.threads), [&](size_t index) {
      if (request.giveUp && request.giveUp()) {
        gaveUp = true;
      } else {
        visit(level[index]);
      }
    });
    for (Visit& done : level) {
      if (done.rows == 0) continue;
      const Walker::Node& node = walker_->nodes()[done.node];
      for (size_t i = 0; !gaveUp && i < node.edges.size(); i++) {
        add(node.edges[i].target, {done.edge(i), done.rows * layout_.referenceBytes});
      }
      if (!gaveUp && !done.elementSlots.empty()) add(node.elements->target, done.elementSlots);
      visits_.push_back(std::move(done));
    }
    if (gaveUp) return false;
  }
}

void Walk::add(uint32_t node, Reference object) {
  if (object == 0) return;
  const uint64_t slot = layout_.referenceBytes == 4 ? object >> layout_.referenceShift : object;
  std::vector<std::byte>& slots = stragglers_[node];
  if (slots.empty()) straggling_.push_back(node);
  const auto* bytes = reinterpret_cast<const std::byte*>(&slot);
  slots.insert(slots.end(), bytes, bytes + layout_.referenceBytes);
}

void Walk::add(uint32_t node, std::span<const std::byte> slots) {
  const uint64_t count = slots.size() / layout_.referenceBytes;
  if (count >= kLeastBatchSlots) return addBatches(node, slots);
  for (uint64_t row = 0; row < count; row++) add(node, referenceAt(layout_, slots.data(), row));
}

void Walk::addBatches(uint32_t node, std::span<const std::byte> slots) {
  const uint64_t count = slots.size() / layout_.referenceBytes;
  for (uint64_t row = 0; row < count; row += kBatchSlots) {
    pending_.push_back({.node = node,
                        .batch = {.slots = slots.data() + row * layout_.referenceBytes,
                                  .count = std::min(kBatchSlots, count - row),
                                  .seen = seen_[node]->origin(),
                                  .readCards = readCards_.cards().origin(),
                                  .readStretches = readCards_.stretches().origin(),
                                  .writtenCards = writtenCards_.cards().origin(),
                                  .writtenStretches = writtenCards_.stretches().origin()}});
  }
}

void Walk::visit(Visit& visit) {
  const Walker::Node& node = walker_->nodes()[visit.node];
  visit.columnBytes = visit.batch.count * layout_.referenceBytes;
  visit.batch.columns = allocate(visit.columnBytes * (1 + node.edges.size()));
  visit.rows = node.visit(&visit.batch);
  if (!node.elements) return;
  if (node.elements->target != Footprint::kNoNode) {
    snapshotElements(visit);
  } else if (node.elements->read || node.elements->written || node.elements->added) {
    markElements(visit);
  }
}

void Walk::markElements(Visit& visit) {
  const Footprint::ElementAccess& elements = *walker_->nodes()[visit.node].elements;
  const Indices& indices = indices_[visit.node];
  const uint32_t width = layout_.sizeOf(elements.type);
  forEachPlace(layout_, visit, elements.type, indices.ranges, [&](Range place) {
    const bool proven = indices.proven && place.size() >= kLeastProvenBytes;
    const bool compared = (elements.written || elements.added) && !proven;
    if (proven) visit.proven.push_back(place);
    if (compared) visit.spans.push_back({place, width});
    if (place.size() < kLongBytes) {
      if (compared) writtenCards_.mark(place);
      if (!compared && elements.read) readCards_.mark(place);
    } else if (!compared && elements.read) {
      visit.longReads.push_back(place);
    }
  });
}

void Walk::snapshotElements(Visit& visit) {
  uint64_t bytes = 0;
  forEachPlace(layout_, visit, Type::Reference, indices_[visit.node].ranges, [&](Range place) {
    visit.snapshots.push_back({place});
    bytes += place.size();
  });
  std::byte* slots = allocate(bytes);
  visit.elementSlots = {slots, bytes};
  for (Visit::Snapshot& snapshot : visit.snapshots) {
    copyWhole(slots, hostAddress(layout_, snapshot.place.start), snapshot.place.size());
    snapshot.slots = slots;
    slots += snapshot.place.size();
  }
}

bool Walk::contestedSlotChanged(uint32_t threads) const {
  std::atomic<bool> changed = false;
  Workers::forEach(visits_.size(), threadsFor(visits_, threads), [&](size_t index) {
    const Visit& visit = visits_[index];
    const Walker::Node& node = walker_->nodes()[visit.node];
    for (size_t i = 0; i < node.edges.size(); i++) {
      for (uint64_t row = 0; node.edges[i].contested && row < visit.rows; row++) {
        const std::byte* slot = hostAddress(layout_, referenceAt(layout_, visit.objects(), row)) + node.edges[i].offset;
        if (layout_.load(slot, Type::Reference) != referenceAt(layout_, visit.edge(i), row)) changed = true;
      }
    }
    if (!node.elementsContested) return;
    for (const auto& [place, slots] : visit.snapshots) {
      if (std::memcmp(slots, hostAddress(layout_, place.start), place.size()) != 0) changed = true;
    }
  });
  return changed;
}

void Walk::followEveryValueSeen() {
  struct Reading {
    Reference place;
    Reference value;
    uint32_t target;
  };
  std::vector<Reading> readings;
  for (const Visit& visit : visits_) {
    forEachContestedSlot(*walker_, visit, [&](Reference place, Reference value, uint32_t target) {
      readings.push_back({place, value, target});
    });
  }
  std::ranges::sort(readings, {}, &Reading::place);
  for (size_t i = 0; i < readings.size(); i++) {
    for (size_t j = i + 1; j < readings.size() && readings[j].place == readings[i].place; j++) {
      if (readings[i].value == readings[j].value) continue;
      add(readings[i].target, readings[j].value);
      add(readings[j].target, readings[i].value);
    }
  }
}

void Walk::collect() {
  const auto cardsOf = [](Range place) { return roundOut(place, CardTable::kCardBytes); };
  for (auto* ranges : {&read_, &written_, &proven_}) ranges->clear();
  readCards_.drain(read_);
  writtenCards_.drain(written_);
  extent_.clear();
  for (const Visit& visit : visits_) {
    for (const Range& place : visit.longReads) read_.push_back(cardsOf(place));
    for (const Visit::Snapshot& snapshot : visit.snapshots) extent_.push_back(cardsOf(snapshot.place));
    for (const Visit::Span& span : visit.spans) {
      if (span.place.size() >= kLongBytes) written_.push_back(cardsOf(span.place));
    }
    proven_.insert(proven_.end(), visit.proven.begin(), visit.proven.end());
    listBytes_ +=
        sizeof visit + visit.spans.size() * sizeof(Visit::Span) + visit.snapshots.size() * sizeof(Visit::Snapshot);
  }
  coalesce(written_);
  coalesce(proven_);
  coalesce(read_);
  unite(read_, written_);
  std::ranges::transform(proven_, std::back_inserter(extent_), cardsOf);
  coalesce(extent_);
  unite(extent_, read_);
}

void Walk::addRegions(std::span<const uint64_t> arguments) {
  heapRuns_ = extent_.size();
  std::vector<std::vector<Range>> places;
  std::vector<Range> hulls;
  for (const Walker::Region& region : walker_->regions()) {
    const uint64_t width = layout_.sizeOf(walker_->nodes()[region.node].elements->type);
    const uint64_t address = arguments[region.argument];
    const uint64_t length =
        std::clamp<int64_t>(region.bytes.evaluate(arguments).value_or(kAnyIndex), 0, kAnyIndex) / width;
    std::vector<Range>& own = places.emplace_back();
    for (const Range& indices : indices_[region.node].ranges) {
      if (indices.start >= length) break;
      own.push_back({address + indices.start * width, address + std::min(indices.end, length) * width});
    }
    hulls.push_back(own.empty() ? Range{} : Range{own.front().start, own.back().end});
  }
  regions_ = RegionPlaces(hulls, extent_.empty() ? references_.start : extent_.back().end);
  if (places.empty()) return;

  for (size_t i = 0; i < places.size(); i++) {
    Visit& visit = visits_.emplace_back(Visit{.node = walker_->regions()[i].node});
    const Footprint::ElementAccess& elements = *walker_->nodes()[visit.node].elements;
    for (const Range& host : places[i]) {
      const Range place{host.start + regions_.shiftOf(i), host.end + regions_.shiftOf(i)};
      const Range cards = roundOut(place, CardTable::kCardBytes);
      read_.push_back(cards);
      extent_.push_back(cards);
      if (!elements.written) continue;
      written_.push_back(cards);
      visit.spans.push_back({place, layout_.sizeOf(elements.type)});
    }
  }
  for (auto* ranges : {&read_, &written_, &extent_}) coalesce(*ranges);
}

void Walk::tidy() {
  if (std::exchange(tidy_, true)) return;
  Workers::forEach(visits_.size(), threadsFor(visits_, threads_), [this](size_t index) {
    const Visit& visit = visits_[index];
    for (uint64_t row = 0; row < visit.rows; row++) {
      const uint64_t byte = referenceAt(layout_, visit.objects(), row) >> kSeenShift;
      __atomic_store_n(seen_[visit.node]->at(byte), 0, __ATOMIC_RELAXED);
    }
  });
}

std::byte* Walk::allocate(uint64_t bytes) {
  const std::lock_guard lock(listsMutex_);
  listBytes_ += bytes;
  return static_cast<std::byte*>(lists_->allocate(bytes, 8));
}

}  // namespace sunda
