#include "cpu/row_buffers.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>

#include "cpu/transposition.h"

namespace sunda::cpu {
namespace {

/// Positions this close are fetched together. Of one that is far from the last, no more are fetched at first.
constexpr int64_t kNear = 8;
/// A buffer that holds no more than this is fetched again, together with the positions just below it.
constexpr int64_t kShortRun = 2 * RowBuffer::kChunk;

/// Positions, or a lane's indices.
struct Run {
  int64_t from = 0;
  int64_t to = 0;

  [[nodiscard]] int64_t size() const { return to - from; }
};

template <class Visit>
void forEachLane(uint32_t lanes, const Visit& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

Run heldBy(const RowBuffer& buffer) { return {buffer.first, int64_t{buffer.first} + buffer.count}; }

/// The sum wraps, as Java's did. A run is too short for some of it to wrap into an array.
Run indicesOf(const RowBuffer& buffer, int lane, Run positions) {
  const int64_t first = static_cast<int32_t>(buffer.starts[lane] + positions.from);
  return {first, first + positions.size()};
}

int64_t lengthOf(const RowBuffer& buffer, int lane) {
  return *reinterpret_cast<const int32_t*>(buffer.holders[lane] + buffer.shape.lengthOffset);
}

std::byte* elementOf(const RowBuffer& buffer, int lane, int64_t index) {
  return reinterpret_cast<std::byte*>(buffer.holders[lane] + buffer.shape.firstElement +
                                      index * buffer.shape.elementBytes);
}

std::byte* cellsAt(RowBuffer& buffer, int64_t position) {
  return buffer.cells.data() + (position - buffer.first) * buffer.shape.width * buffer.shape.elementBytes;
}

void fetchLane(RowBuffer& buffer, int lane, Run positions) {
  const Run indices = indicesOf(buffer, lane, positions);
  const size_t bytes = buffer.shape.elementBytes;
  const int64_t end = std::min(indices.to, lengthOf(buffer, lane));
  for (int64_t index = std::max<int64_t>(indices.from, 0); index < end; index++) {
    std::byte* cell = cellsAt(buffer, positions.from + index - indices.from) + lane * bytes;
    bytes == 8 ? std::memcpy(cell, elementOf(buffer, lane, index), 8)
               : std::memcpy(cell, elementOf(buffer, lane, index), 4);
  }
}

/// At most a chunk, for all the buffer's lanes.
void fetchChunk(RowBuffer& buffer, Run positions) {
  static std::array<uint64_t, RowBuffer::kChunk> zeros;
  Transposition task{.cells = cellsAt(buffer, positions.from),
                     .width = buffer.shape.width,
                     .elementBytes = buffer.shape.elementBytes,
                     .count = static_cast<uint32_t>(positions.size()),
                     .lanes = buffer.lanes};
  task.rows.fill(reinterpret_cast<std::byte*>(zeros.data()));
  const int firstLane = std::countr_zero(buffer.lanes);
  uint32_t cutShort = 0;
  bool areAlike = true;
  forEachLane(buffer.lanes, [&](int lane) {
    const Run indices = indicesOf(buffer, lane, positions);
    if (indices.from >= 0 && indices.to <= lengthOf(buffer, lane)) {
      task.rows[lane] = elementOf(buffer, lane, indices.from);
    } else {
      cutShort |= 1U << lane;
    }
    areAlike = areAlike && task.rows[lane] == task.rows[firstLane];
  });
  areAlike ? task.broadcast(task.rows[firstLane]) : task.toCells();
  forEachLane(cutShort, [&](int lane) { fetchLane(buffer, lane, positions); });
}

/// For positions that the buffer has just taken on.
void fetch(RowBuffer& buffer, Run positions) {
  if (buffer.shape.isWritten) std::fill_n(buffer.stored.begin() + (positions.from - buffer.first), positions.size(), 0);
  if (!buffer.shape.isRead) return;
  for (int64_t from = positions.from; from < positions.to; from += RowBuffer::kChunk)
    fetchChunk(buffer, {from, std::min(from + RowBuffer::kChunk, positions.to)});
}

/// Only a lane's own elements matter: no item touches what another writes.
void emptyRivals(RowBuffer& buffer) {
  forEachLane(buffer.shape.rivals, [&](int number) {
    RowBuffer& rival = (&buffer - buffer.shape.number)[number];
    bool meets = false;
    forEachLane(rival.count == 0 ? 0 : rival.lanes & buffer.lanes, [&](int lane) {
      if (buffer.holders[lane] != rival.holders[lane]) return;
      const Run own = indicesOf(buffer, lane, heldBy(buffer));
      const Run other = indicesOf(rival, lane, heldBy(rival));
      meets = meets || (own.from < other.to && other.from < own.to);
    });
    if (meets) emptyRow(&rival);
  });
}

/// As far as any of the lanes' arrays reaches.
Run runFrom(const RowBuffer& buffer, int64_t position, int64_t wanted) {
  int64_t reach = 1;
  for (uint32_t lanes = buffer.lanes; lanes != 0 && reach < std::abs(wanted); lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    const int64_t index = indicesOf(buffer, lane, {position, position}).from;
    reach = std::max(reach, wanted < 0 ? index + 1 : lengthOf(buffer, lane) - index);
  }
  const int64_t count = std::clamp<int64_t>(std::abs(wanted), 1, reach);
  return wanted < 0 ? Run{position + 1 - count, position + 1} : Run{position, position + count};
}

}  // namespace

RowBuffer* rowBuffersOfThisThread() {
  thread_local const auto buffers = std::make_unique_for_overwrite<std::array<RowBuffer, RowBuffer::kPerThread>>();
  return buffers->data();
}

void fillRow(RowBuffer* buffer, int32_t position, int32_t wanted) {
  const Run held = heldBy(*buffer);
  // Seen from the buffer, since positions wrap too.
  const int64_t at = held.from + static_cast<int32_t>(position - held.from);
  const bool isFar = held.size() > 0 && (at < held.from - kNear || at >= held.to + kNear);
  const int64_t most = isFar ? kNear : RowBuffer::kChunk;
  Run run = runFrom(*buffer, at, std::clamp<int64_t>(wanted, -most, most));
  const Run both{std::min(held.from, run.from), std::max(held.to, run.to)};
  const bool fits =
      held.size() > 0 && both.size() <= std::min<int64_t>(buffer->shape.capacity, held.size() + run.size() + kNear);

  if (fits && at >= held.from) {
    buffer->count = run.to - held.from;
    emptyRivals(*buffer);
    fetch(*buffer, {held.to, run.to});
    return;
  }
  if (fits && held.size() <= kShortRun && wanted > 0) run = both;
  emptyRow(buffer);
  buffer->first = static_cast<int32_t>(run.from);
  buffer->count = run.size();
  emptyRivals(*buffer);
  fetch(*buffer, heldBy(*buffer));
}

void emptyRow(RowBuffer* buffer) {
  const Run held = heldBy(*buffer);
  buffer->count = 0;
  if (!buffer->shape.isWritten || held.size() == 0) return;
  Transposition task{.cells = buffer->cells.data(),
                     .width = buffer->shape.width,
                     .elementBytes = buffer->shape.elementBytes,
                     .count = static_cast<uint32_t>(held.size())};
  forEachLane(buffer->lanes,
              [&](int lane) { task.rows[lane] = elementOf(*buffer, lane, indicesOf(*buffer, lane, held).from); });
  task.toRows(buffer->stored.data());
}

}  // namespace sunda::cpu
