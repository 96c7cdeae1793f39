// Brings a kernel's writes from the mirror into the heap.
//
// The device compares the written cards with their twin, and the columns with those from before the kernel, and sends
// the words that differ with a bit for each byte. The host knows from the walk where each field and element lies, and
// stores just those that changed, each whole: the bytes around them belong to other threads.
//
// Long runs of elements in pinned pages are stored by the device itself, in the same way. Those stores do not lift the
// pages' protection, so the resident mirror stays current.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "kernel/launch.h"
#include "runtime/transfer/mirror.h"

namespace sunda {

class Commit {
 public:
  struct Terms {
    uint32_t threads = 1;
    bool isAlone = true;  ///< No other chunk's kernel is held up by its moves across the bus.
    bool mayMerge = true;
  };

  Commit(const Mirror& mirror, TransferQueue& transfers, DeviceBuffer& packed, const DriverTraits& traits, Terms terms);

  /// How much will pass through the staging buffer.
  [[nodiscard]] uint64_t bytesToStage() const;
  /// How much of that the move kernel handles.
  [[nodiscard]] uint64_t bytesToMove() const;
  /// Asks for as much as the staging buffer holds. The heap is not touched.
  void fetch();
  /// Has the host's cache load the places that write-only elements will go to, while it waits for them.
  void prefetch() const;
  /// Forgets what was fetched.
  void rewind();
  /// After `fetch` and a wait. Returns the bytes that came back. If it throws, the heap is in doubt.
  [[nodiscard]] uint64_t apply();
  /// After `apply`: whether the device's own stores were quicker than the host's would have been, if it made any.
  [[nodiscard]] std::optional<bool> haveMergesPaid() const { return haveMergesPaid_; }
  /// At least the cards that the device itself stores into.
  [[nodiscard]] const std::vector<Range>& deliveredCards() const { return deliveredCards_; }
  /// Makes these additions in their order. Returns their bytes.
  [[nodiscard]] uint64_t accumulate(std::span<const Addend> addends) const;

 private:
  /// Some cards, or a part of the columns, as they have come into the staging buffer.
  struct Download {
    Range cards;
    TransferQueue::Changes changes;
    const std::byte* before = nullptr;  ///< The twin, if anything is added to.
  };

  /// Ranges that are fetched a piece at a time.
  struct Backlog {
    std::vector<Range> ranges;
    size_t next = 0;
    uint64_t offset = 0;

    [[nodiscard]] bool empty() const { return next == ranges.size(); }
    [[nodiscard]] Range take(uint64_t most);
  };

  struct Addition {
    Reference cell = 0;
    uint32_t width = 0;
    Merge merge = Merge::Add;
    uint64_t before = 0;  ///< In the mirror, as is `after`.
    uint64_t after = 0;
  };

  /// Places of one size at even distances, within one pin.
  struct DirectDownload {
    Range first;
    uint64_t address = 0;  ///< The device's for the first on the host; zero if it is not pinned.
    uint64_t rows = 1;
    uint64_t pitch = 0;

    /// Takes in the next place if it fits.
    [[nodiscard]] bool extend(Range place);
  };

  /// Elements that the device stores into pinned pages, if they have changed.
  struct WordMerge {
    Range place;  ///< Of whole words.
    uint32_t width = 0;
  };

  /// One host thread's piece of work on elements.
  struct StoreTask {
    const Visit* visit = nullptr;
    std::span<const Visit::Span> spans;
    Range within{0, UINT64_MAX};
  };

  void sortWriteOnly(bool copiesRows, bool isAlone);
  [[nodiscard]] bool isMerged(const Visit::Span& span) const;
  /// Takes out those that the device merges.
  [[nodiscard]] std::span<const Visit::Span> stagedOf(std::span<const Visit::Span> spans);
  [[nodiscard]] uint64_t twinOf(Reference written) const;
  [[nodiscard]] uint64_t deliverByMoves();
  void stage(const DirectDownload& direct);
  void compareColumns();
  void receiveWriteOnly();
  void divideChanges();
  void storeChanges();
  void storeFields(const FieldColumns::Block& block, std::vector<Addition>& additions) const;
  template <class Word, class Slot>
  void storeCells(const Slot* objects, const FieldColumns::Cells& cells, std::vector<Addition>& additions) const;
  void storeSpans(const StoreTask& share, std::vector<Addition>& additions);
  void storeWriteOnly();
  void add();

  const Mirror& mirror_;
  const ObjectLayout& layout_;
  TransferQueue& transfers_;
  const uint32_t threads_;
  const bool mayMerge_;
  bool adds_ = false;
  std::optional<bool> haveMergesPaid_;

  Backlog toCompare_;
  std::vector<uint64_t> twins_;  ///< The address of each run of Walk::written.
  std::vector<WordMerge> merges_;
  std::deque<std::vector<Visit::Span>> stagedSpans_;
  std::vector<Download> compared_;
  std::vector<StoreTask> tasks_;
  Download columns_;  ///< The next begins where it ends.

  std::vector<DirectDownload> directDownloads_;  ///< Write-only, and pinned.
  std::vector<DirectDownload> movedDownloads_;   ///< Likewise, and too short for a copy of their own.
  std::vector<Range> deliveredCards_;
  std::vector<Range> stagedWriteOnly_;
  Backlog toReceive_;
  uint64_t packed_ = 0;  ///< Where the device gathers them, if they are many.
  std::vector<Download> received_;

  std::atomic<uint64_t> changedBytes_ = 0;  ///< Of the elements that the host has stored.
  std::mutex additionsMutex_;
  std::vector<Addition> additions_;
};

}  // namespace sunda
