// The fields that a kernel may change, as dense columns on the device: one for each field of a block of objects. They
// are gathered from the mirror before the kernel and after it, and only they are compared and come back. The cards
// around them would be mostly headers and other fields.
#pragma once

#include <deque>
#include <vector>

#include "runtime/heapwalk/walk.h"
#include "runtime/transfer/device_memory.h"
#include "runtime/transfer/transfer_queue.h"

namespace sunda {

class FieldColumns {
 public:
  /// Objects of one node. Their columns follow each other from `start`, an offset among all columns.
  struct Block {
    uint32_t node = 0;
    const std::byte* objects = nullptr;
    uint64_t rows = 0;
    uint64_t start = 0;
    /// Where the device has the list: a Reference if it is part of an array in the mirror, else an offset in the
    /// buffer.
    uint64_t list = 0;
    bool isListInMirror = false;
  };

  /// Some rows of a column.
  struct Cells {
    const Footprint::FieldAccess& field;
    uint32_t width = 0;  ///< Of each cell. A narrow field is in the aligned int that holds it.
    Range rows;
    uint64_t start = 0;  ///< Of the first of these rows, among all columns.
  };

  explicit FieldColumns(const Walk& walk);

  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }
  /// Of all columns; a multiple of the size of a card.
  [[nodiscard]] uint64_t bytes() const { return bytes_; }
  [[nodiscard]] uint64_t bytesOnDevice() const { return 2 * bytes_ + listBytes_; }
  /// As many bytes of an array take about as long to commit.
  [[nodiscard]] uint64_t bytesToCommit() const;
  /// The two sets of columns on the device, once they have been placed.
  [[nodiscard]] uint64_t before() const { return address_; }
  [[nodiscard]] uint64_t after() const { return address_ + bytes_; }

  void place(DeviceBuffer& buffer, uint64_t mirrorBase);
  /// Returns their bytes.
  [[nodiscard]] uint64_t sendLists(TransferQueue& transfers) const;
  /// Once the cards and the lists have been flushed, and the mirror's references have been asked for.
  void gatherBefore(TransferQueue& transfers) const;
  /// Takes room for a move for each card's worth of `part`, at most.
  void gather(TransferQueue& transfers, uint64_t set, Range part) const;

  /// Those of the block's cells that lie within `part`, whose ends are multiples of the size of a card.
  template <class Take>
  void forEachColumn(const Block& block, Range part, Take take) const {
    uint64_t start = block.start;
    for (const Footprint::FieldAccess& field : walker_.nodes()[block.node].fields) {
      if (!field.mayChange()) continue;
      const uint32_t width = std::max<uint32_t>(walker_.layout().sizeOf(field.type), 4);
      if (const Range own = overlap({start, start + block.rows * width}, part); !own.empty()) {
        take(Cells{field, width, {(own.start - start) / width, (own.end - start) / width}, own.start});
      }
      start += roundUp(block.rows * width, CardTable::kCardBytes);
    }
  }

 private:
  void add(uint32_t node, std::span<const std::byte> objects, std::span<const Visit::Snapshot> arrays);

  const Walker& walker_;
  std::vector<Block> blocks_;
  std::deque<std::vector<std::byte>> joinedLists_;
  uint64_t bytes_ = 0;
  uint64_t listBytes_ = 0;
  uint64_t rows_ = 0;
  uint64_t address_ = 0;
  uint64_t mirrorBase_ = 0;
};

}  // namespace sunda
