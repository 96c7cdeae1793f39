// The memory that a kernel and its host share. Every device runs the same protocol.
//
// The items [first, end) are cut into batches of `batchItems` neighbours. A group of threads (a warp, a wavefront, or
// one CPU thread) takes `batchesPerFetch` batches for each of its threads from Control::nextBatch, until none is left,
// Control::stop is raised or the records reach their limit. So when the kernel has ended, every item of the batches
// below `nextBatch` is finished or has a record, and no later one was begun.
#pragma once

#include <array>
#include <cstdint>

namespace sunda {

inline constexpr const char* kItemsEntry = "sunda_items";
/// Only in kernels that fold. Thread t folds the partials [t * batchItems, (t + 1) * batchItems) at `source`, of which
/// there are `end`, into partial t at `partials`. If the operator exits, it sets Control::failed instead.
inline constexpr const char* kCombineEntry = "sunda_combine";

/// Threads in a block or workgroup on a GPU. The CPU's entries are `void(const LaunchHeader*, uint64_t thread)`.
inline constexpr uint32_t kBlockThreads = 128;

/// A thread's tile has so many rows, and as many columns.
inline constexpr uint32_t kTileSide = 4;
/// The threads of a group whose tiles share their rows. The others' lie below theirs.
constexpr uint32_t tilesAcross(uint32_t groupThreads) { return groupThreads < 8 ? groupThreads : 8; }

/// Stack that out-of-line calls may use before an item exits, and room for the frame that notices.
inline constexpr uint32_t kCallStackBytes = 6 * 1024;
inline constexpr uint32_t kCallStackReserve = 2 * 1024;
/// The deepest nest of out-of-line calls.
inline constexpr uint32_t kCallDepth = 64;

inline constexpr uint64_t kFirstArenaBytes = 4096;
/// With room to spare, for items that are likely to need so many bytes.
constexpr uint64_t arenaBytesFor(uint64_t likely) {
  return kFirstArenaBytes + (likely > kFirstArenaBytes / 2 ? likely + likely / 8 : 0);
}

/// A GPU entry's one parameter, by value: this, followed by KernelInfo::slots argument words. Addresses are the
/// device's.
struct LaunchHeader {
  uint64_t base = 0;  ///< Added to a Reference, gives the object's address.
  int64_t first = 0;
  int64_t end = 0;
  int64_t batchItems = 1;
  int64_t batchesPerFetch = 1;
  uint64_t control = 0;
  /// Room for `recordLimit` words, and beyond them, for each thread, KernelInfo::recordWords, the words of its arena
  /// and `batchesPerFetch` Skipped records.
  uint64_t records = 0;
  uint64_t recordLimit = 0;
  /// One partial for each batch that was taken: a word that is zero if no item gave a value, and KernelInfo::foldWords.
  uint64_t partials = 0;
  uint64_t source = 0;
  /// `arenaBytes` for each thread, a multiple of 16. If zero, each thread has its arena on its stack. NVIDIA's GPUs
  /// interleave their threads' stacks and keep stores to them in the nearest cache, which makes an array there several
  /// times quicker.
  uint64_t arenas = 0;
  uint64_t arenaBytes = 0;
  /// Fresh random bits for each launch, if the kernel draws any. A launch that is like the last is quicker to submit.
  uint64_t seed = 0;
  /// 2 to this power of threads share each item; see KernelInfo::spread. Batches then count threads, not items:
  /// there are `(end - first) << laneShift`, and `batchItems` must be one.
  uint64_t laneShift = 0;
  /// Not zero if the walker found the footprint's speculated shapes to hold. The kernel then does not check them.
  uint64_t regular = 0;
  /// If not zero, there are so many batches, and each is a tile whose columns are lanes. The groups' tiles cover all
  /// lanes of the first rows, then of the next. There must be at least as many lanes as a group's tiles have columns.
  uint64_t tiles = 0;
  /// Room for `tableRows` of KernelInfo::table. Unless it has been filled, `regular` must be zero.
  uint64_t table = 0;
  uint64_t tableRows = 0;
  /// If not zero, the launch has so many threads, and they only fill the table.
  uint64_t fillers = 0;
  /// Only in place, for a kernel with Dependences::unproved. There are `leafCount` batches, each the slice's part of
  /// one of the JDK's leaves: this has the first item of each, and then `end`. After an exit, the rest of a batch is
  /// skipped.
  uint64_t leaves = 0;
  uint64_t leafCount = 0;
  /// If not zero, each group of threads takes one item at a time, which is then a batch, and has one arena. An item
  /// that would exit sets Control::groupFailed instead.
  uint64_t groups = 0;
  /// So many threads at the end of each group take no batches, and have no arena. Few, heavy items then make more
  /// groups, which hide each other's waits, and in which fewer items wait for each other's branches.
  uint64_t idleThreads = 0;
  uint64_t tags = 0;     ///< A TagTable, for a kernel that claims cells.
  uint64_t addends = 0;  ///< Room for Dependences::addends of each item.
  /// Only on a mirror. If not zero, a bit for each item from `first` on, which is set if the item is to be left out.
  /// `batchItems` must then be one, and there are no tiles.
  uint64_t gaps = 0;
};

/// Zeroed before a launch.
struct Control {
  static constexpr uint32_t kTakeNoMore = 1;  ///< Finish the batches in hand.
  static constexpr uint32_t kLeaveNow = 2;    ///< Exit at the next loop poll, and skip the rest of the batches in hand.

  uint32_t stop = 0;
  uint32_t failed = 0;
  uint64_t nextBatch = 0;  ///< May overshoot the number of batches.
  uint64_t recordWords = 0;
  uint64_t irregular = 0;  ///< Set by a filler that meets an element at which items would exit.
  /// Set, with `stop`, by an item whose claim conflicts with another's: one more than the exit that names the store.
  uint64_t conflict = 0;
  uint64_t groupFailed = 0;  ///< Set with `stop`. The slice must be dropped.
};

/// Finds the tag of a cell that items may write. A tag has 32 bits, and is zero until an item claims the cell. Then its
/// low bits are one of three states, and the others the low bits of that item's number.
struct TagTable {
  static constexpr uint32_t kStateBits = 2;
  static constexpr uint32_t kRead = 1;
  static constexpr uint32_t kWritten = 2;
  static constexpr uint32_t kReadByMany = 3;  ///< With no item's number.
  static constexpr int64_t kMostItems = int64_t{1} << (32 - kStateBits);
  static constexpr uint32_t kSpans = 3;

  /// The cell at the Reference `start + (n << Dependences::tagShift)` has the nth of `tags`.
  struct Span {
    uint64_t start = 0;
    uint64_t bytes = 0;
    uint64_t tags = 0;
  };

  std::array<Span, kSpans> spans;
};

/// What an item adds to a floating cell that others may add to. The host makes these additions in the items' order,
/// since any other might round differently.
struct Addend {
  static constexpr uint64_t kIsFloat = 1;

  uint64_t cell = 0;  ///< Its Reference, plus kIsFloat unless it is a double. Zero if the item added nothing.
  uint64_t bits = 0;
};

/// The start of each record. One item's records lie in the order in which they were made, with others' in between:
/// at most one exit and an Unwind exit for each out-of-line caller, inner ones first; then its arena.
struct RecordHeader {
  /// Payload: the number of items, from this one on, that were taken but not begun.
  static constexpr uint32_t kSkipped = UINT32_MAX;
  /// Payload: the fold of the values since the batch began or since its last such record, all of items before this
  /// one. The batch's own partial comes after all of its records.
  static constexpr uint32_t kPartial = UINT32_MAX - 1;
  /// Payload: an ArenaHeader and the arena's used bytes. With no exit, the item is finished but for its stores.
  static constexpr uint32_t kArena = UINT32_MAX - 2;
  /// No payload, and made by the host. The item has had no effect, and its exit only says why it starts again.
  static constexpr uint32_t kRestart = UINT32_MAX - 3;

  uint32_t kind = 0;          ///< One of the above, or an index in KernelInfo::exits.
  uint32_t payloadWords = 0;  ///< Words that follow this header.
  int64_t item = 0;
};

/// An item's temporaries have HotSpot's layout, except that a reference which would stand at `offset` is a whole
/// Reference at `arenaCell(offset)`, before the object: a compressed one could not point into the arena.
constexpr int64_t arenaCell(int64_t offset) { return -2 * offset; }

/// Just before each temporary is room for its size, which only the kernel reads.
inline constexpr int64_t kArenaSizeBytes = 8;

struct ArenaHeader {
  uint64_t start = 0;      ///< The Reference of the arena's first byte.
  uint64_t lastStore = 0;  ///< The Reference of the last DeferredStore, or zero.
};

/// A store into the heap that the JVM makes on the item's behalf: of a reference, whose type has been checked, or of a
/// primitive that must come after one.
struct DeferredStore {
  /// The bits of `offset` from this one on are the size of a primitive, and zero for a reference.
  static constexpr uint32_t kSizeShift = 56;

  uint64_t previous = 0;
  uint64_t holder = 0;
  uint64_t offset = 0;
  uint64_t value = 0;
};

/// A deferred store that the item may load from again. It is also in a hash table in the arena, and a later store into
/// its cell replaces its value.
struct IndexedStore {
  static constexpr uint32_t kBuckets = 64;
  static constexpr uint32_t kTableBytes = 8 * kBuckets;

  DeferredStore store;
  uint64_t cell = 0;  ///< The holder plus the offset.
  uint64_t next = 0;  ///< In its bucket.
};

}  // namespace sunda
