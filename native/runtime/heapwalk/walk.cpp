#include "runtime/heapwalk/walk.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <limits>
#include <utility>

#include "runtime/heapwalk/shape_check.h"
#include "runtime/support/atomic_copy.h"
#include "runtime/support/thread_pool.h"

namespace sunda {
namespace {

constexpr uint64_t kBatchSlots = 4096;
constexpr uint64_t kLeastBatchSlots = 256;
constexpr uint64_t kSnapshotShareBytes = 64 * 1024;
/// Shorter rows are quicker to compare than to deliver one by one.
constexpr uint64_t kLeastWriteOnlyBytes = 2048;
constexpr uint32_t kSeenShift = 6;
/// Fewer references are read again in the time that scanning their pages takes.
constexpr Density kWorthScanning{.unit = kPageBytes, .mostGap = 64 << 10, .leastBytes = 32 << 10};
/// More than any array or region has.
constexpr int64_t kAnyIndex = int64_t{1} << 47;
/// New objects wander through the heap, and would in time touch every page of every table.
constexpr uint32_t kRunsBetweenReleases = 1024;

/// Shows `take` the place of each run of elements that the items touch in the arrays of a visit.
template <class Take>
void forEachPlace(const ObjectLayout& layout, const Visit& visit, Type type, const std::vector<Range>& indices,
                  Take take) {
  const uint64_t width = layout.sizeOf(type);
  const uint64_t firstElement = layout.firstElement(type);
  for (uint64_t row = 0; row < visit.rows; row++) {
    const Reference array = referenceAt(layout, visit.objects(), row);
    const uint64_t length = visit.lengths[row];
    for (const Range& range : indices) {
      if (range.start >= length) break;
      const Reference start = array + firstElement;
      take(Range{start + range.start * width, start + std::min(range.end, length) * width});
    }
  }
}

/// Shows `take` the place, the value and the target node of each slot read that another edge may have read too.
template <class Take>
void forEachAliasedSlot(const Walker& walker, const Visit& visit, Take take) {
  const ObjectLayout& layout = walker.layout();
  const Walker::Node& node = walker.nodes()[visit.node];
  for (size_t i = 0; i < node.edges.size(); i++) {
    const Walker::Edge& edge = node.edges[i];
    for (uint64_t row = 0; edge.aliased && row < visit.rows; row++) {
      take(referenceAt(layout, visit.objects(), row) + edge.offset, referenceAt(layout, visit.edge(i), row),
           edge.target);
    }
  }
  if (!node.elementsAliased) return;
  for (const Visit::Snapshot& snapshot : visit.snapshots) {
    uint64_t row = 0;
    for (Reference place = snapshot.place.start; place < snapshot.place.end; place += layout.referenceBytes) {
      take(place, referenceAt(layout, snapshot.slots, row++), node.elements->target);
    }
  }
}

template <class Slot>
Range hullOf(const std::byte* slots, uint64_t count) {
  Slot lowest = std::numeric_limits<Slot>::max();
  Slot highest = 0;
  for (const Slot slot : std::span(reinterpret_cast<const Slot*>(slots), count)) {
    lowest = std::min(lowest, slot);
    highest = std::max(highest, slot);
  }
  return {lowest, highest};
}

/// See Visit::hull.
Range hullOf(const ObjectLayout& layout, const Walker::Node& node, const Visit& visit) {
  if (visit.rows == 0) return {};
  const bool isWide = layout.referenceBytes == 8;
  const Range slots =
      isWide ? hullOf<uint64_t>(visit.objects(), visit.rows) : hullOf<uint32_t>(visit.objects(), visit.rows);
  const uint32_t shift = isWide ? 0 : layout.referenceShift;
  uint64_t last = layout.lengthOffset;
  for (const Footprint::FieldAccess& field : node.fields) last = std::max<uint64_t>(last, field.offset);
  return roundOut({slots.start << shift, (slots.end << shift) + last + 1}, CardTable::kCardBytes);
}

/// Threads pay only where there are many objects.
uint32_t threadsFor(std::span<const Visit> visits, uint32_t threads) {
  uint64_t slots = 0;
  for (const Visit& visit : visits) slots += visit.batch.count;
  return static_cast<uint32_t>(std::clamp<uint64_t>(slots / kBatchSlots, 1, threads));
}

}  // namespace

Walk::Walk(Range heap, WalkCache& kept, PageTracker* tracker)
    : heap_(heap), tracker_(tracker), readCards_(heap), commonCards_(heap), writtenCards_(heap), kept_(kept) {
  kept.growFor(heap.size());
}

bool Walk::run(const Walker& walker, const Request& request) {
  begin(walker, request);
  for (const Walker::Part& part : walker.parts()) {
    if (!follow(part, request)) return false;
  }
  // If another thread changed a slot between two edges' reads, the kernel will see one value along both.
  for (bool foundMore = true; foundMore && aliasedSlotChanged();) {
    sawChanges_ = true;
    followEveryValueSeen();
    if (!trace({}, request)) return false;
    foundMore = !parts_.back()->visits.empty();
  }
  joinParts();
  findRegions(request.arguments);
  return true;
}

CachedWalk::Key Walk::keyOf(const Walker::Part& part, const Request& request) const {
  CachedWalk::Key key{part.number};
  if (part.isFlat) return key;
  for (const Footprint::Root& root : part.roots) key.words.push_back(request.arguments[root.argument]);
  for (const uint32_t node : part.nodes) {
    if (!walker_->nodes()[node].elements) continue;
    const Indices& indices = indices_[node];
    key.words.insert(key.words.end(), {indices.writeOnly ? 1U : 0U, indices.ranges.size()});
    for (const Range& range : indices.ranges) key.words.insert(key.words.end(), {range.start, range.end});
  }
  return key;
}

bool Walk::isCurrent(const CachedWalk& cached, uint64_t epoch) {
  const auto check = cached.epoch == epoch ? CachedWalk::Check::Slots : CachedWalk::Check::Objects;
  const std::vector<Range> cards =
      check == CachedWalk::Check::Slots ? cached.references : united(cached.extent, cached.common);
  std::vector<Range> unchanged;
  if (tracker_ != nullptr && totalSize(cards) >= kWorthScanning.leastBytes) {
    const PageTracker::Lock lock(*tracker_);
    for (const Range& pages : denseRuns(cards, kWorthScanning)) {
      const Range host = shifted(pages, layout_.heapBase);
      lock.scan(host, threads_);
      lock.forEachUnchanged(host, cached.checkedAt,
                            [&](Range part) { append(unchanged, shifted(part, -layout_.heapBase)); });
    }
  }
  const std::vector<Range> suspect = without(cards, unchanged);
  if (!cached.isCurrent(*walker_, check, suspect, threads_)) return false;
  unite(slotsRead_, suspect);
  cached.checkedAt = stamp_;
  cached.epoch = epoch;
  return true;
}

bool Walk::follow(const Walker::Part& part, const Request& request) {
  const CachedWalk::Key key = keyOf(part, request);
  if (auto known = part.isFlat ? nullptr : kept_.find(key); known && isCurrent(*known, request.epoch)) {
    parts_.push_back(std::move(known));
    return true;
  }
  for (const Footprint::Root& root : part.roots) add(root.node, request.arguments[root.argument]);
  if (!trace(key, request)) return false;
  if (!part.isFlat) kept_.offer(*parts_.back(), key);
  return true;
}

bool Walk::trace(const CachedWalk::Key& key, const Request& request) {
  const std::shared_ptr<CachedWalk> cached = kept_.begin(key, request.epoch);
  cached->checkedAt = stamp_;
  parts_.push_back(cached);
  traced_.push_back(cached.get());
  const bool complete = spread(request);
  collectCards();
  return complete;
}

void Walk::begin(const Walker& walker, const Request& request) {
  prepareNext();
  if (++runs_ % kRunsBetweenReleases == 0) {
    for (const auto& seen : seen_) seen->release();
  }
  walker_ = &walker;
  layout_ = walker.layout();
  threads_ = request.threads;
  stamp_ = tracker_ != nullptr ? tracker_->now() : 0;
  sawChanges_ = false;
  visits_.clear();
  regionVisits_.clear();
  parts_.clear();
  pending_.clear();
  slotsRead_.clear();

  const size_t nodes = walker.nodes().size();
  while (seen_.size() < nodes) seen_.push_back(std::make_unique<SideTable>(heap_, kSeenShift));
  stragglers_.resize(seen_.size());
  indices_.resize(seen_.size());
  for (size_t node = 0; node < nodes; node++) {
    const auto& elements = walker.nodes()[node].elements;
    if (!elements) continue;
    Indices& indices = indices_[node];
    indices.ranges.clear();
    indices.writeOnly =
        request.skipsWriteOnly && elements->overwritten && !elements->added && elements->windows.size() == 1;
    if (elements->windows.empty()) indices.ranges.push_back({0, kAnyIndex});
    for (const Window& window : elements->windows) {
      const auto cover =
          window.cover(request.arguments, request.first, request.end).value_or(Window::Cover{0, kAnyIndex});
      indices.writeOnly = indices.writeOnly && cover.dense;
      indices.ranges.push_back({static_cast<uint64_t>(std::max<int64_t>(cover.first, 0)),
                                static_cast<uint64_t>(std::max<int64_t>(cover.end, 0))});
    }
    coalesce(indices.ranges);
  }
}

bool Walk::spread(const Request& request) {
  uint32_t depth = 0;
  for (std::vector<Visit> level;; level.clear(), depth++) {
    for (const uint32_t node : straggling_) {
      std::vector<std::byte>& slots = stragglers_[node];
      std::byte* kept = traced_.back()->allocate(slots.size());
      std::ranges::copy(slots, kept);
      addBatches(node, {kept, slots.size()});
      slots.clear();
    }
    straggling_.clear();
    if (pending_.empty()) return true;
    level.swap(pending_);

    std::atomic<bool> gaveUp = false;
    ThreadPool::forEach(level.size(), threadsFor(level, request.threads), [&](size_t index) {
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
      done.level = depth;
      traced_.back()->visits.push_back(std::move(done));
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
                                  .readCards = readCardsOf(node).cards().origin(),
                                  .readStretches = readCardsOf(node).stretches().origin()}});
  }
}

void Walk::findColumns(Visit& visit) {
  const Walker::Node& node = walker_->nodes()[visit.node];
  const uint64_t stride = visit.batch.count * layout_.referenceBytes;
  thread_local std::vector<std::byte> scratch;
  scratch.resize(std::max(scratch.size(), stride * (1 + node.edges.size())));
  visit.batch.columns = scratch.data();
  visit.rows = node.visit(&visit.batch);
  const uint64_t bytes = visit.rows * layout_.referenceBytes;
  for (size_t i = 0; i <= node.edges.size(); i++) {
    const std::byte* column = scratch.data() + i * stride;
    // Most often every object is new and of the one class, and the list that they came in serves again.
    const bool isSame = std::memcmp(column, visit.batch.slots, bytes) == 0;
    visit.columns.push_back(isSame
                                ? visit.batch.slots
                                : static_cast<std::byte*>(std::memcpy(traced_.back()->allocate(bytes), column, bytes)));
  }
}

void Walk::visit(Visit& visit) {
  const Walker::Node& node = walker_->nodes()[visit.node];
  findColumns(visit);
  if (node.elements) findLengths(visit);
  if (node.elements && node.elements->target != Footprint::kNoNode) {
    snapshotElements(visit);
  } else if (node.elements && (node.elements->read || node.elements->mayChange())) {
    markElements(visit);
  }
  visit.hull = hullOf(layout_, node, visit);
  // Now, while the objects are in this processor's cache.
  visit.regular = sunda::isRegular(layout_, node, visit);
}

void Walk::findLengths(Visit& visit) {
  const std::span lengths(reinterpret_cast<uint32_t*>(traced_.back()->allocate(4 * visit.rows)), visit.rows);
  for (uint64_t row = 0; row < visit.rows; row++)
    lengths[row] = lengthOf(layout_, referenceAt(layout_, visit.objects(), row));
  visit.lengths = lengths;
}

bool Walk::isRegular() const {
  return !sawChanges_ && std::ranges::all_of(visits_, [](const Visit& visit) { return visit.regular; });
}

CardTable& Walk::readCardsOf(uint32_t node) { return walker_->nodes()[node].common ? commonCards_ : readCards_; }

void Walk::markElements(Visit& visit) {
  const Footprint::ElementAccess& elements = *walker_->nodes()[visit.node].elements;
  const Indices& indices = indices_[visit.node];
  const uint32_t width = layout_.sizeOf(elements.type);
  forEachPlace(layout_, visit, elements.type, indices.ranges, [&](Range place) {
    const bool writeOnly = indices.writeOnly && place.size() >= kLeastWriteOnlyBytes;
    const bool compared = elements.mayChange() && !writeOnly;
    if (writeOnly) visit.writeOnly.push_back(place);
    if (compared) visit.spans.push_back({place, width});
    if (place.size() < Visit::kLongBytes) {
      if (compared) writtenCards_.mark(place);
      if (!compared && elements.read) readCardsOf(visit.node).mark(place);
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
  std::byte* slots = traced_.back()->allocate(bytes);
  visit.elementSlots = {slots, bytes};
  for (Visit::Snapshot& snapshot : visit.snapshots) {
    const uint64_t size = snapshot.place.size();
    const std::byte* source = hostAddress(layout_, snapshot.place.start);
    if (size <= kSnapshotShareBytes) {
      copyWhole(slots, source, size);
    } else {
      ThreadPool::forEach(divideUp(size, kSnapshotShareBytes), threads_, [=](size_t share) {
        const uint64_t offset = share * kSnapshotShareBytes;
        copyWhole(slots + offset, source + offset, std::min(kSnapshotShareBytes, size - offset));
      });
    }
    snapshot.slots = slots;
    slots += snapshot.place.size();
  }
}

bool Walk::aliasedSlotChanged() const {
  return std::ranges::any_of(parts_, [this](const auto& cached) {
    return !cached->isCurrent(*walker_, CachedWalk::Check::AliasedSlots, slotsRead_, threads_);
  });
}

void Walk::followEveryValueSeen() {
  struct Reading {
    Reference place;
    Reference value;
    uint32_t target;
  };
  std::vector<Reading> readings;
  const auto note = [&](Reference place, Reference value, uint32_t target) {
    readings.push_back({place, value, target});
  };
  for (const auto& cached : parts_) {
    for (const Visit& visit : cached->visits) forEachAliasedSlot(*walker_, visit, note);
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

void Walk::collectCards() {
  CachedWalk& cached = *traced_.back();
  readCards_.drain(cached.read);
  commonCards_.drain(cached.common);
  writtenCards_.drain(cached.written);
  cached.finish(*walker_);
  unite(slotsRead_, cached.references);
}

void Walk::joinParts() {
  for (auto* ranges : {&read_, &common_, &written_, &writeOnly_, &extent_, &references_, &inputs_, &writes_})
    ranges->clear();
  listBytes_ = 0;
  for (const auto& cached : parts_) {
    visits_.insert(visits_.end(), cached->visits.begin(), cached->visits.end());
    listBytes_ += cached->listBytes();
    unite(read_, cached->read);
    unite(common_, cached->common);
    unite(written_, cached->written);
    unite(writeOnly_, cached->writeOnly);
    unite(extent_, cached->extent);
    unite(references_, cached->references);
    unite(writes_, cached->fieldWrites);
  }
  unite(read_, common_);
  unite(inputs_, read_);
  unite(inputs_, references_);
  unite(writes_, written_);
  if (!writeOnly_.empty()) unite(writes_, roundOut(writeOnly_, CardTable::kCardBytes));
  std::vector<Range> commonAlone = without(common_, extent_);
  unite(extent_, common_);
  common_ = std::move(commonAlone);
}

void Walk::findRegions(std::span<const uint64_t> arguments) {
  heapRuns_ = extent_.size();
  touchedOffHeap_.clear();
  std::vector<Range> hulls;
  for (const Walker::Region& region : walker_->regions()) {
    const uint64_t width = layout_.sizeOf(walker_->nodes()[region.node].elements->type);
    const uint64_t address = arguments[region.argument];
    const uint64_t length =
        std::clamp<int64_t>(region.bytes.evaluate(arguments).value_or(kAnyIndex), 0, kAnyIndex) / width;
    std::vector<Range>& own = touchedOffHeap_.emplace_back();
    for (const Range& indices : indices_[region.node].ranges) {
      if (indices.start >= length) break;
      own.push_back({address + indices.start * width, address + std::min(indices.end, length) * width});
    }
    hulls.push_back(own.empty() ? Range{} : Range{own.front().start, own.back().end});
  }
  regions_ = RegionPlaces(std::move(hulls));
  if (!touchedOffHeap_.empty()) placeRegionsTightly();
}

void Walk::placeRegions(std::span<const uint64_t> starts) {
  regions_.place(starts);
  addRegions();
}

void Walk::placeRegionsTightly() {
  regions_.placeTightly(roundUp(heapEnd(), kPageBytes));
  addRegions();
}

/// In place of where they were.
void Walk::addRegions() {
  const uint64_t end = heapEnd();
  for (auto* ranges : {&read_, &written_, &extent_, &inputs_, &writes_}) {
    while (!ranges->empty() && ranges->back().start >= end) ranges->pop_back();
  }
  visits_.erase(visits_.end() - std::ssize(regionVisits_), visits_.end());
  regionVisits_.clear();
  for (size_t i = 0; i < touchedOffHeap_.size(); i++) {
    Visit& visit = regionVisits_.emplace_back(Visit{.node = walker_->regions()[i].node});
    const Footprint::ElementAccess& elements = *walker_->nodes()[visit.node].elements;
    for (const Range& host : touchedOffHeap_[i]) {
      const Range place{host.start + regions_.shiftOf(i), host.end + regions_.shiftOf(i)};
      const Range cards = roundOut(place, CardTable::kCardBytes);
      for (auto* ranges : {&read_, &extent_, &inputs_}) ranges->push_back(cards);
      if (!elements.written) continue;
      for (auto* ranges : {&written_, &writes_}) ranges->push_back(cards);
      visit.spans.push_back({place, layout_.sizeOf(elements.type)});
    }
  }
  for (auto* ranges : {&read_, &written_, &extent_, &inputs_, &writes_}) coalesce(*ranges);
  visits_.insert(visits_.end(), regionVisits_.begin(), regionVisits_.end());
}

void Walk::prepareNext() {
  for (const CachedWalk* cached : traced_) {
    ThreadPool::forEach(cached->visits.size(), threadsFor(cached->visits, threads_), [&](size_t index) {
      const Visit& visit = cached->visits[index];
      for (uint64_t row = 0; row < visit.rows; row++) {
        const uint64_t byte = referenceAt(layout_, visit.objects(), row) >> kSeenShift;
        __atomic_store_n(seen_[visit.node]->at(byte), 0, __ATOMIC_RELAXED);
      }
    });
  }
  traced_.clear();
}

}  // namespace sunda
