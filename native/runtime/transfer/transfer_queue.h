// Moves data between the host and the device. Long pieces go by the driver's copies, and short ones are gathered into
// one launch of the move kernel. What is not pinned passes through a staging buffer of bounded size.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "runtime/device/copy_kernel.h"
#include "runtime/device/driver.h"
#include "runtime/support/idle_reaper.h"

namespace sunda {

/// What is asked for between two flushes happens in any order. Addresses that are numbers are the device's. Sizes are
/// multiples of four bytes unless it says otherwise.
class TransferQueue {
 public:
  static constexpr uint64_t kMostStagingBytes = 32 << 20;
  /// From this size on, a copy of its own takes longer than asking for it.
  static constexpr uint64_t kLongBytes = 128 << 10;

  /// Compare's results for some words.
  struct Changes {
    const std::byte* values = nullptr;
    const std::byte* masks = nullptr;
  };

  struct Merged {
    uint64_t bytes = 0;
    uint64_t singleElements = 0;  ///< Each has crossed the bus alone, since the rest of its word had not changed.
  };

  /// How a list of objects holds them.
  struct Slots {
    uint32_t bytes = 0;
    uint32_t shift = 0;
  };

  explicit TransferQueue(Driver& driver);

  /// Before a slice: it will stage about `bytes`, with so many host threads. If it is `modest`, its moves leave
  /// most of the device to other queues' kernels.
  void prepare(uint64_t bytes, uint32_t threads, bool modest);
  /// See ObjectPool.
  [[nodiscard]] uint64_t age() { return idle_.age() ? capacity_ : 0; }

  // These wait for the queue when the staging buffer is full, and then reuse it. Host memory is read at the next flush.
  void send(const std::byte* source, uint64_t target, uint64_t bytes);
  /// A short piece, which both targets get from one reading.
  void sendTwice(const std::byte* source, uint64_t target, uint64_t otherTarget, uint64_t bytes);
  void sendPinned(uint64_t source, uint64_t target, uint64_t bytes);
  /// See Move::Kind::Merge8. `target` is pinned, and all are whole words.
  void merge(uint64_t source, uint64_t twin, uint64_t target, uint64_t bytes, uint32_t width);
  /// Waits, and returns what merges have stored since it was last asked.
  [[nodiscard]] Merged awaitMerges();
  /// To pinned memory, with all at multiples of four.
  void deliverByMoves(uint64_t source, uint64_t target, uint64_t bytes);
  /// Rows of any size, as in Queue::copyRowsToHost. Writes each aligned element whole.
  void deliverPinned(uint64_t source, uint64_t target, uint64_t bytes, uint64_t rows, uint64_t pitch);
  void copyOnDevice(uint64_t source, uint64_t target, uint64_t bytes);
  /// See Move::Kind::Scatter32.
  void scatter(const std::byte* objects, const std::byte* values, uint64_t count, uint32_t width, uint64_t target,
               uint32_t shift);
  /// One pass of a merge sort of `count` elements, in which each run has so many. See Move::Kind::SortInts.
  void mergeRuns(Move::Kind kind, uint64_t source, uint64_t target, uint64_t count, uint64_t run);
  /// Waits for the data. Ends the life of all that was received.
  void read(std::span<const Range> sources, std::byte* target);

  // These must fit in `room`. What they return is there after `wait`, and until `recycle`.
  [[nodiscard]] const std::byte* receive(uint64_t source, uint64_t bytes);
  /// A few words, which become zero on the device.
  [[nodiscard]] const std::byte* receiveAndClear(uint64_t source, uint64_t bytes);
  [[nodiscard]] Changes compare(uint64_t source, uint64_t twin, uint64_t bytes);
  /// Within the device, so only its moves take room. See Move::Kind::Gather32.
  void gather(uint64_t objects, Slots slots, uint64_t count, uint32_t width, uint64_t source, uint64_t target);
  /// The most bytes that can be received or compared in one more piece.
  [[nodiscard]] uint64_t room() const;
  /// Waits and recycles if there is less.
  void makeRoom(uint64_t bytes);

  /// Whether the next flush would keep the bus busy with moves for a while.
  [[nodiscard]] bool hasManyMoves() const;
  /// Short moves may then wait for those that follow, until `start` or `wait`.
  void flush();
  void start();
  void wait(const std::function<void()>& tick = {});
  /// Only when nothing but deliveries has been asked for since the last wait.
  void recycle() { used_ = 0; }

  /// Flushes first.
  [[nodiscard]] Queue& queue() {
    flush();
    busy_ = true;
    return *queue_;
  }

 private:
  struct Fill {
    std::byte* target;
    const std::byte* source;
    uint64_t bytes;
  };
  struct Copy {
    Queue::Direction direction;
    uint64_t target;
    uint64_t source;
    uint64_t bytes;
    uint64_t rows = 1;
    uint64_t pitch = 0;
  };

  [[nodiscard]] uint64_t take(uint64_t bytes);
  [[nodiscard]] std::byte* onHost(uint64_t staged) const { return staging_->host + (staged - staging_->address); }
  static void addFills(std::vector<Fill>& fills, std::byte* target, const std::byte* source, uint64_t bytes);
  /// And forgets them.
  void copyAll(std::vector<Fill>& fills) const;
  void queueMoves();
  void transfer(const Copy& copy);
  void addCopyMoves(uint64_t source, uint64_t target, uint64_t bytes);

  Driver& driver_;
  std::unique_ptr<Memory> staging_;
  std::unique_ptr<Memory> mergeCounters_;
  uint64_t capacity_ = 0;
  IdleCounter idle_;
  uint64_t used_ = 0;
  uint32_t threads_ = 1;
  bool modest_ = false;
  bool movesCrossTheBus_ = false;
  std::vector<Fill> fills_;
  uint64_t fillBytes_ = 0;
  std::vector<Copy> copies_;
  std::vector<Move> moves_;
  bool busy_ = false;
  std::unique_ptr<Queue> queue_;  ///< Last, so that it has stopped before the staging buffer goes.
};

}  // namespace sunda
