// Finds the part of the heap that some items can reach: breadth first, so that each level is a set of batches which
// threads share out. Ranges here are of References.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/regions.h"
#include "runtime/side_table.h"
#include "runtime/walker.h"
#include "runtime/workers.h"

namespace sunda {

/// The reference in row `row` of a list of slots.
[[nodiscard]] inline Reference referenceAt(const ObjectLayout& layout, const std::byte* slots, size_t row) {
  if (layout.referenceBytes == 8) return reinterpret_cast<const uint64_t*>(slots)[row];
  return Reference{reinterpret_cast<const uint32_t*>(slots)[row]} << layout.referenceShift;
}

[[nodiscard]] inline std::byte* hostAddress(const ObjectLayout& layout, Reference reference) {
  return reinterpret_cast<std::byte*>(layout.heapBase + reference);
}

/// What was found from one batch of objects of one node.
struct Visit {
  /// Elements of a reference array, as they were when the walk followed them.
  struct Snapshot {
    Range place;
    const std::byte* slots = nullptr;
  };

  /// Elements that the kernel may change.
  struct Span {
    Range place;
    uint32_t width = 0;
  };

  uint32_t node = 0;
  Walker::Batch batch;
  uint64_t rows = 0;
  uint64_t columnBytes = 0;
  std::span<const std::byte> elementSlots;  ///< All the snapshots, one after another.
  std::vector<Snapshot> snapshots;
  std::vector<Span> spans;
  std::vector<Range> longReads;  ///< Too long to be worth marking card by card.
  std::vector<Range> proven;

  [[nodiscard]] const std::byte* objects() const { return batch.columns; }
  [[nodiscard]] const std::byte* edge(size_t index) const { return batch.columns + (index + 1) * columnBytes; }
};

/// The tables and lists of one walk at a time.
class Walk {
 public:
  struct Request {
    std::span<const uint64_t> arguments;
    int64_t first = 0;
    int64_t end = 0;
    /// Take it that every item will finish, so that what each overwrites is sure to be written.
    bool prove = false;
    uint32_t threads = 1;
    std::function<bool()> giveUp;
  };

  /// For a heap with these References.
  explicit Walk(Range references);

  /// False if it gave up. What it found stays valid until the next run, and while the gate is held.
  [[nodiscard]] bool run(const Walker& walker, const Request& request);
  /// Gets ready for the next run, which would otherwise begin by doing so. The results stay.
  void tidy();

  [[nodiscard]] const Walker& walker() const { return *walker_; }
  [[nodiscard]] const std::vector<Visit>& visits() const { return visits_; }
  /// Whether the kernel may find a reference along one edge that the walk read along another.
  [[nodiscard]] bool sawChanges() const { return sawChanges_; }
  /// The cards to copy to the device, ascending; the written ones are among them.
  [[nodiscard]] const std::vector<Range>& read() const { return read_; }
  [[nodiscard]] const std::vector<Range>& written() const { return written_; }
  /// Elements, not cards, that are sure to be written. They need no twin, and no copy unless they are read.
  [[nodiscard]] const std::vector<Range>& proven() const { return proven_; }
  /// The cards of all three, and of the snapshots.
  [[nodiscard]] const std::vector<Range>& extent() const { return extent_; }
  /// Those of them that are the heap's.
  [[nodiscard]] std::span<const Range> heapExtent() const { return std::span(extent_).first(heapRuns_); }
  [[nodiscard]] const RegionPlaces& regions() const { return regions_; }
  /// Of a Reference in the extent.
  [[nodiscard]] std::byte* onHost(Reference reference) const {
    return regions_.holds(reference) ? regions_.hostAddress(reference) : hostAddress(layout_, reference);
  }
  /// The host memory that the results take.
  [[nodiscard]] uint64_t listBytes() const { return listBytes_; }

 private:
  /// The indices that the items touch in the arrays of one node.
  struct Indices {
    std::vector<Range> ranges;
    bool proven = false;
  };

  void begin(const Walker& walker, const Request& request);
  [[nodiscard]] bool spread(const Request& request);
  void add(uint32_t node, Reference object);
  void add(uint32_t node, std::span<const std::byte> slots);
  void addBatches(uint32_t node, std::span<const std::byte> slots);
  void visit(Visit& visit);
  void markElements(Visit& visit);
  void snapshotElements(Visit& visit);
  [[nodiscard]] bool contestedSlotChanged(uint32_t threads) const;
  void followEveryValueSeen();
  void collect();
  void addRegions(std::span<const uint64_t> arguments);
  [[nodiscard]] std::byte* allocate(uint64_t bytes);

  const Range references_;
  CardTable readCards_;
  CardTable writtenCards_;
  std::vector<std::unique_ptr<SideTable>> seen_;  ///< By node.
  uint32_t runs_ = 0;

  BriefMutex listsMutex_;
  std::vector<std::byte> firstBlock_;
  std::optional<std::pmr::monotonic_buffer_resource> lists_;
  uint64_t listBytes_ = 0;

  const Walker* walker_ = nullptr;
  ObjectLayout layout_;
  uint32_t threads_ = 1;
  std::vector<Indices> indices_;
  std::vector<std::vector<std::byte>> stragglers_;  ///< By node: objects from lists too short to be a batch.
  std::vector<uint32_t> straggling_;                ///< The nodes that have some.
  std::vector<Visit> pending_;
  std::vector<Visit> visits_;
  bool tidy_ = true;
  bool sawChanges_ = false;

  std::vector<Range> read_;
  std::vector<Range> written_;
  std::vector<Range> proven_;
  std::vector<Range> extent_;
  size_t heapRuns_ = 0;
  RegionPlaces regions_;
};

}  // namespace sunda
