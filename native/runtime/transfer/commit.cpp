#include "runtime/transfer/commit.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <utility>

#include "runtime/support/atomic_copy.h"
#include "runtime/support/thread_pool.h"

namespace sunda {
namespace {

constexpr uint64_t kShareBytes = 256 << 10;
constexpr uint64_t kLongAmongManyBytes = 2 << 20;
constexpr uint64_t kLongestPitch = 1 << 20;
constexpr uint64_t kObjectsAhead = 32;
constexpr size_t kFewRanges = 8;
/// A shorter run would leave most threads of its move idle.
constexpr uint64_t kLeastMergeBytes = 512;
/// While one element crosses the bus alone, so many bytes can be compared, stored by the host and sent again.
constexpr uint64_t kBytesForASingleElement = 20;
/// The bytes whose bits fill one word of masks.
constexpr uint64_t kGroupBytes = 64;

uint64_t loadWord(const std::byte* from, uint32_t width = 8) {
  uint64_t word = 0;
  std::memcpy(&word, from, width);
  return word;
}

template <class Word>
void storeAs(std::byte* target, const std::byte* source) {
  __atomic_store_n(reinterpret_cast<Word*>(target), *reinterpret_cast<const Word*>(source), __ATOMIC_RELAXED);
}

void storeElement(std::byte* target, const std::byte* source, uint32_t width) {
  switch (width) {
    case 1: return storeAs<uint8_t>(target, source);
    case 2: return storeAs<uint16_t>(target, source);
    case 4: return storeAs<uint32_t>(target, source);
    default: return storeAs<uint64_t>(target, source);
  }
}

/// What a cell that holds `now` is to hold, if the slice's updates have turned `before` into `after`.
template <class Word>
Word merged(Merge merge, Word now, Word before, Word after) {
  using Signed = std::make_signed_t<Word>;
  if (now == before) return after;
  switch (merge) {
    case Merge::Add: return now + (after - before);
    case Merge::And: return now & after;
    case Merge::Or: return now | after;
    case Merge::Xor: return now ^ before ^ after;
    case Merge::Min: return std::min<Signed>(now, after);
    case Merge::Max: return std::max<Signed>(now, after);
    case Merge::FloatingAdd: break;
  }
  const auto real = [](uint64_t bits) { return std::bit_cast<double>(bits); };
  return std::bit_cast<uint64_t>(real(now) + (real(after) - real(before)));
}

template <class Word>
void mergeAs(std::byte* target, Merge merge, Word before, Word after) {
  const std::atomic_ref<Word> cell(*reinterpret_cast<Word*>(target));
  for (Word now = cell; !cell.compare_exchange_weak(now, merged(merge, now, before, after));) {
  }
}

/// Shows `take` the offset and size of each changed element within these offsets of a download, or of a whole group
/// of them at once.
template <class Take>
void forEachChange(const std::byte* masks, Range offsets, uint32_t width, Take take) {
  const uint64_t firstBytes = UINT64_MAX / ((uint64_t{1} << width) - 1);
  for (uint64_t group = roundDown(offsets.start, kGroupBytes); group < offsets.end; group += kGroupBytes) {
    uint64_t changed = loadWord(masks + group / 8);
    if (changed == 0) continue;
    if (group < offsets.start) changed &= UINT64_MAX << (offsets.start - group);
    if (group + kGroupBytes > offsets.end) changed &= UINT64_MAX >> (group + kGroupBytes - offsets.end);
    for (uint32_t step = 1; step < width; step *= 2) changed |= changed >> step;
    changed &= firstBytes;
    if (changed == firstBytes) {
      take(group, kGroupBytes);
      continue;
    }
    for (; changed != 0; changed &= changed - 1) take(group + std::countr_zero(changed), width);
  }
}

/// The first of some ascending landings that ends after `reference`.
template <class Landings>
auto downloadFrom(const Landings& landings, Reference reference) {
  return std::ranges::upper_bound(landings, reference, {}, [](const auto& download) { return download.cards.end; });
}

}  // namespace

Range Commit::Backlog::take(uint64_t most) {
  const Range& range = ranges[next];
  const Range piece{range.start + offset, std::min(range.end, range.start + offset + most)};
  offset += piece.size();
  if (piece.end == range.end) {
    next++;
    offset = 0;
  }
  return piece;
}

bool Commit::DirectDownload::extend(Range place) {
  const uint64_t step = rows == 1 ? place.start - first.start : pitch;
  if (place.size() != first.size() || place.start != first.start + rows * step || step > kLongestPitch) return false;
  pitch = step;
  rows++;
  return true;
}

Commit::Commit(const Mirror& mirror, TransferQueue& transfers, DeviceBuffer& packed, const DriverTraits& traits,
               Terms terms)
    : mirror_(mirror),
      layout_(mirror.walk.walker().layout()),
      transfers_(transfers),
      threads_(terms.threads),
      mayMerge_(terms.mayMerge) {
  uint64_t twin = mirror.twin;
  for (const Range& run : mirror.walk.written()) twins_.push_back(std::exchange(twin, twin + run.size()));
  for (const Walker::Node& node : mirror.walk.walker().nodes()) {
    adds_ =
        adds_ || (node.elements && node.elements->added) || std::ranges::any_of(node.fields, &Footprint::Access::added);
  }
  sortWriteOnly(traits.copiesRows, terms.isAlone);
  divideChanges();
  coalesce(deliveredCards_);
  if (toReceive_.ranges.size() > kFewRanges) {
    packed_ = packed.hold(std::min(totalSize(toReceive_.ranges), TransferQueue::kMostStagingBytes));
  }
}

void Commit::sortWriteOnly(bool copiesRows, bool isAlone) {
  const uint64_t heapBase = layout_.heapBase;
  std::vector<DirectDownload> all;
  uint64_t pinEnd = 0;
  for (const Range& writeOnly : mirror_.walk.writeOnly()) {
    mirror_.pinned.split({heapBase + writeOnly.start, heapBase + writeOnly.end}, [&](Range part, uint64_t address) {
      const Range place{part.start - heapBase, part.end - heapBase};
      if (copiesRows && part.end <= pinEnd && all.back().extend(place)) return;
      all.push_back({place, address});
      pinEnd = address == 0 ? 0 : mirror_.pinned.pieceFrom(part.start)->pages.end;
    });
  }
  // Short ones among long ones cost less than a round through the staging buffer. But a bus takes its queues in turn,
  // so where there is such a round anyway, many copies would each wait for another chunk's.
  const bool areFew = all.size() * TransferQueue::kLongBytes * 2 <= totalSize(mirror_.walk.writeOnly());
  const uint64_t leastBytes = areFew ? 0 : all.size() > kFewRanges ? kLongAmongManyBytes : TransferQueue::kLongBytes;
  for (const DirectDownload& direct : all) {
    const bool isLong = direct.rows * direct.first.size() >= leastBytes;
    const bool canMove = isAlone && (direct.first.start | direct.first.end | direct.pitch) % 4 == 0;
    if (direct.address == 0 || (!isLong && !canMove)) {
      stage(direct);
      continue;
    }
    (isLong ? directDownloads_ : movedDownloads_).push_back(direct);
    const Range hull{direct.first.start, direct.first.end + (direct.rows - 1) * direct.pitch};
    deliveredCards_.push_back(roundOut(hull, CardTable::kCardBytes));
  }
  coalesce(toReceive_.ranges);
}

void Commit::stage(const DirectDownload& direct) {
  for (uint64_t row = 0; row < direct.rows; row++) {
    const Range place{direct.first.start + row * direct.pitch, direct.first.end + row * direct.pitch};
    toReceive_.ranges.push_back(roundOut(place, CardTable::kCardBytes));
    for (Reference start = place.start; start < place.end; start = stagedWriteOnly_.back().end) {
      stagedWriteOnly_.push_back({start, std::min(place.end, roundDown(start, kShareBytes) + kShareBytes)});
    }
  }
}

// A merge takes whole words, in which another span's elements may be ones that are added to.
bool Commit::isMerged(const Visit::Span& span) const {
  if (!mayMerge_ || adds_ || span.place.size() < kLeastMergeBytes || mirror_.walk.regions().holds(span.place.start))
    return false;
  bool isPinned = true;
  mirror_.pinned.split(shifted(span.place, layout_.heapBase),
                       [&](Range /*part*/, uint64_t address) { isPinned = isPinned && address != 0; });
  return isPinned;
}

std::span<const Visit::Span> Commit::stagedOf(std::span<const Visit::Span> spans) {
  if (mirror_.pinned.pieces.empty() || spans.empty()) return spans;
  std::vector<Visit::Span>& staged = stagedSpans_.emplace_back();
  for (const Visit::Span& span : spans) {
    if (isMerged(span)) {
      merges_.push_back({roundOut(span.place, 8), span.width});
      deliveredCards_.push_back(roundOut(span.place, CardTable::kCardBytes));
    } else {
      staged.push_back(span);
    }
  }
  return staged;
}

uint64_t Commit::twinOf(Reference written) const {
  const std::vector<Range>& runs = mirror_.walk.written();
  const auto run = std::ranges::upper_bound(runs, written, {}, &Range::end);
  return twins_.at(run - runs.begin()) + (written - run->start);
}

void Commit::divideChanges() {
  for (const Visit& visit : mirror_.walk.visits()) {
    for (std::span<const Visit::Span> rest = stagedOf(visit.spans); !rest.empty();) {
      size_t count = 0;
      for (uint64_t bytes = 0; count < rest.size() && bytes + rest[count].place.size() <= kShareBytes; count++) {
        bytes += rest[count].place.size();
      }
      if (count > 0) {
        tasks_.push_back({.visit = &visit, .spans = rest.first(count)});
      } else {
        const Range all = roundOut(rest.front().place, kShareBytes);
        for (Reference start = all.start; start < all.end; start += kShareBytes) {
          tasks_.push_back({.visit = &visit, .spans = rest.first(1), .within = {start, start + kShareBytes}});
        }
      }
      rest = rest.subspan(std::max<size_t>(count, 1));
    }
  }
  if (merges_.empty()) {
    toCompare_.ranges = mirror_.walk.written();
    return;
  }
  for (const std::vector<Visit::Span>& spans : stagedSpans_) {
    for (const Visit::Span& span : spans) toCompare_.ranges.push_back(roundOut(span.place, CardTable::kCardBytes));
  }
  coalesce(toCompare_.ranges);
}

uint64_t Commit::bytesToStage() const {
  return (totalSize(toCompare_.ranges) + mirror_.columns.bytes() / 4 * 5) * (adds_ ? 2 : 1) +
         totalSize(toReceive_.ranges);
}

uint64_t Commit::bytesToMove() const {
  return totalSize(mirror_.walk.written()) + mirror_.columns.bytes() +
         (packed_ != 0 ? totalSize(toReceive_.ranges) : 0);
}

void Commit::rewind() {
  for (Backlog* backlog : {&toCompare_, &toReceive_}) backlog->next = backlog->offset = 0;
  columns_ = {};
}

void Commit::fetch() {
  compared_.clear();
  received_.clear();
  compareColumns();
  const auto room = [this] { return roundDown(transfers_.room() / (adds_ ? 2 : 1), CardTable::kCardBytes); };
  while (!toCompare_.empty() && room() > 0) {
    const Range cards = toCompare_.take(room());
    const uint64_t twin = twinOf(cards.start);
    compared_.push_back({cards, transfers_.compare(mirror_.base + cards.start, twin, cards.size()),
                         adds_ ? transfers_.receive(twin, cards.size()) : nullptr});
  }
  receiveWriteOnly();
}

void Commit::prefetch() const {
  for (const Range& place : stagedWriteOnly_) {
    for (Reference line = place.start; line < place.end; line += kLineBytes)
      __builtin_prefetch(hostAddress(layout_, line), 1, 2);
  }
}

void Commit::compareColumns() {
  const FieldColumns& columns = mirror_.columns;
  const uint64_t start = columns_.cards.end;
  // The rest is for the moves that gather them.
  const uint64_t room = roundDown(transfers_.room() / 8 * 7 / (adds_ ? 2 : 1), CardTable::kCardBytes);
  const Range part{start, std::min(start + room, columns.bytes())};
  columns_ = {part};
  if (part.empty()) return;
  columns.gather(transfers_, columns.after(), part);
  transfers_.flush();
  columns_.changes = transfers_.compare(columns.after() + start, columns.before() + start, part.size());
  if (adds_) columns_.before = transfers_.receive(columns.before() + start, part.size());
}

void Commit::receiveWriteOnly() {
  const auto room = [this] { return roundDown(transfers_.room(), CardTable::kCardBytes); };
  if (packed_ == 0) {
    while (!toReceive_.empty() && room() > 0) {
      const Range cards = toReceive_.take(room());
      received_.push_back({cards, {transfers_.receive(mirror_.base + cards.start, cards.size())}});
    }
    return;
  }
  // Threads that write across the bus hold up the memory accesses of other kernels, and one copy does not.
  uint64_t bytes = 0;
  for (const uint64_t most = room(); !toReceive_.empty() && bytes < most; bytes += received_.back().cards.size()) {
    const Range cards = received_.emplace_back(Download{toReceive_.take(most - bytes)}).cards;
    transfers_.copyOnDevice(mirror_.base + cards.start, packed_ + bytes, cards.size());
  }
  if (bytes == 0) return;
  transfers_.flush();
  const std::byte* values = transfers_.receive(packed_, bytes);
  for (Download& download : received_) download.changes.values = std::exchange(values, values + download.cards.size());
}

uint64_t Commit::apply() {
  // These use no staging, so they can be under way while the host stores the rest.
  for (const auto& [place, address, rows, pitch] : directDownloads_) {
    transfers_.deliverPinned(mirror_.base + place.start, address, place.size(), rows, pitch);
  }
  transfers_.flush();
  for (;;) {
    storeChanges();
    storeWriteOnly();
    transfers_.recycle();
    if (toCompare_.empty() && toReceive_.empty() && columns_.cards.end == mirror_.columns.bytes()) break;
    fetch();
    transfers_.wait();
  }
  const uint64_t merged = deliverByMoves();
  transfers_.wait();
  add();
  const uint64_t compared = totalSize(toCompare_.ranges);
  return merged + changedBytes_ + compared / 8 + (adds_ ? compared : 0) + mirror_.columns.bytes() +
         totalSize(mirror_.walk.writeOnly());
}

/// Returns the bytes that the merges stored.
uint64_t Commit::deliverByMoves() {
  for (const auto& [place, address, rows, pitch] : movedDownloads_) {
    for (uint64_t offset = 0, row = 0; row < rows; row++, offset += pitch) {
      transfers_.deliverByMoves(mirror_.base + place.start + offset, address + offset, place.size());
    }
  }
  if (merges_.empty()) return 0;
  uint64_t bytes = 0;
  for (const WordMerge& merge : merges_) {
    bytes += merge.place.size();
    mirror_.pinned.split(shifted(merge.place, layout_.heapBase), [&](Range part, uint64_t address) {
      const Reference start = part.start - layout_.heapBase;
      transfers_.merge(mirror_.base + start, twinOf(start), address, part.size(), merge.width);
    });
  }
  const TransferQueue::Merged stored = transfers_.awaitMerges();
  haveMergesPaid_ = stored.singleElements * kBytesForASingleElement <= bytes;
  return stored.bytes;
}

uint64_t Commit::accumulate(std::span<const Addend> addends) const {
  for (const auto& [cell, bits] : addends) {
    if (cell == 0) continue;
    std::byte* target = mirror_.walk.onHost(cell & ~Addend::kIsFloat);
    if ((cell & Addend::kIsFloat) != 0) {
      *reinterpret_cast<float*>(target) += std::bit_cast<float>(static_cast<uint32_t>(bits));
    } else {
      *reinterpret_cast<double*>(target) += std::bit_cast<double>(bits);
    }
  }
  return addends.size_bytes();
}

void Commit::storeChanges() {
  const std::vector<FieldColumns::Block>& blocks = mirror_.columns.blocks();
  const size_t ofFields = columns_.cards.empty() ? 0 : blocks.size();
  const size_t ofElements = compared_.empty() ? 0 : tasks_.size();
  const bool little = totalSize(toCompare_.ranges) + mirror_.columns.bytesToCommit() < kShareBytes;
  ThreadPool::forEach(ofFields + ofElements, little ? 1 : threads_, [&](size_t index) {
    std::vector<Addition> additions;
    if (index < ofFields) {
      storeFields(blocks[index], additions);
    } else {
      storeSpans(tasks_[index - ofFields], additions);
    }
    if (additions.empty()) return;
    const std::lock_guard lock(additionsMutex_);
    additions_.insert(additions_.end(), additions.begin(), additions.end());
  });
}

void Commit::storeFields(const FieldColumns::Block& block, std::vector<Addition>& additions) const {
  mirror_.columns.forEachColumn(block, columns_.cards, [&](const FieldColumns::Cells& cells) {
    const auto store = [&](const auto* objects) {
      switch (layout_.sizeOf(cells.field.type)) {
        case 1: return storeCells<uint8_t>(objects, cells, additions);
        case 2: return storeCells<uint16_t>(objects, cells, additions);
        case 4: return storeCells<uint32_t>(objects, cells, additions);
        default: return storeCells<uint64_t>(objects, cells, additions);
      }
    };
    if (layout_.referenceBytes == 8) return store(reinterpret_cast<const uint64_t*>(block.objects));
    store(reinterpret_cast<const uint32_t*>(block.objects));
  });
}

// It runs for every object, so all that it needs stays in registers.
template <class Word, class Slot>
void Commit::storeCells(const Slot* objects, const FieldColumns::Cells& cells, std::vector<Addition>& additions) const {
  constexpr uint32_t kBytes = (1U << sizeof(Word)) - 1;
  const Download download = columns_;
  const Range rows = cells.rows;
  const uint32_t shift = sizeof(Slot) == 4 ? layout_.referenceShift : 0;
  const uint64_t field = cells.field.offset;
  const bool added = cells.field.added;
  const uint64_t heap = layout_.heapBase;
  const auto cellOf = [=](uint64_t row) { return (Reference{objects[row]} << shift) + field; };
  uint64_t at = cells.start - download.cards.start + field % 4;
  for (uint64_t row = rows.start; row < rows.end; row++, at += std::max<size_t>(sizeof(Word), 4)) {
    if ((std::to_integer<uint32_t>(download.changes.masks[at / 8]) >> at % 8 & kBytes) == 0) continue;
    const std::byte* value = download.changes.values + at;
    if (added) [[unlikely]] {
      additions.push_back({cellOf(row), sizeof(Word), cells.field.merge, loadWord(download.before + at, sizeof(Word)),
                           loadWord(value, sizeof(Word))});
      continue;
    }
    __builtin_prefetch(reinterpret_cast<std::byte*>(heap + cellOf(std::min(row + kObjectsAhead, rows.end - 1))), 1);
    storeAs<Word>(reinterpret_cast<std::byte*>(heap + cellOf(row)), value);
  }
}

void Commit::storeSpans(const StoreTask& share, std::vector<Addition>& additions) {
  uint64_t changed = 0;
  for (const Visit::Span& span : share.spans) {
    const Footprint::Access& access = *mirror_.walk.walker().nodes()[share.visit->node].elements;
    const uint32_t width = span.width;
    const Range place = overlap(span.place, share.within);
    for (auto download = downloadFrom(compared_, place.start);
         download != compared_.end() && download->cards.start < place.end; ++download) {
      const Reference start = download->cards.start;
      const Range part = overlap(place, download->cards);
      const Range offsets{part.start - start, part.end - start};
      const std::byte* values = download->changes.values;
      std::byte* heap = mirror_.walk.onHost(start);
      if (access.added) {
        forEachChange(download->changes.masks, offsets, width, [&](uint64_t first, uint64_t size) {
          changed += size;
          for (uint64_t at = first; at < first + size; at += width) {
            additions.push_back({start + at, width, access.merge, loadWord(download->before + at, width),
                                 loadWord(values + at, width)});
          }
        });
        continue;
      }
      forEachChange(download->changes.masks, offsets, width, [=, &changed](uint64_t offset, uint64_t size) {
        changed += size;
        if (size == width) return storeElement(heap + offset, values + offset, width);
        for (uint64_t at = offset; at < offset + kGroupBytes; at += 8) storeAs<uint64_t>(heap + at, values + at);
      });
    }
  }
  changedBytes_ += changed;
}

void Commit::storeWriteOnly() {
  if (received_.empty()) return;
  const Range landed{received_.front().cards.start, received_.back().cards.end};
  const auto first = std::ranges::upper_bound(stagedWriteOnly_, landed.start, {}, &Range::end);
  const auto end = std::ranges::lower_bound(stagedWriteOnly_, landed.end, {}, &Range::start);
  const bool little = landed.size() < 2 * kShareBytes;
  ThreadPool::forEach(end - first, little ? 1 : threads_, [&](size_t index) {
    const Range place = first[static_cast<ptrdiff_t>(index)];
    for (auto download = downloadFrom(received_, place.start);
         download != received_.end() && download->cards.start < place.end; ++download) {
      const Range part = overlap(place, download->cards);
      (little ? copyWhole : streamWhole)(hostAddress(layout_, part.start),
                                         download->changes.values + (part.start - download->cards.start), part.size());
    }
  });
}

void Commit::add() {
  // A cell that was reached along several paths has been listed for each.
  std::ranges::sort(additions_, {}, &Addition::cell);
  const auto repeats = std::ranges::unique(additions_, {}, &Addition::cell);
  additions_.erase(repeats.begin(), repeats.end());
  for (const auto& [cell, width, merge, before, after] : additions_) {
    std::byte* target = hostAddress(layout_, cell);
    width == 4 ? mergeAs<uint32_t>(target, merge, before, after) : mergeAs<uint64_t>(target, merge, before, after);
  }
}

}  // namespace sunda
