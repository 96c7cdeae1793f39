// The host's side of TagTable.
#pragma once

#include "kernel/launch.h"
#include "runtime/heapwalk/walk.h"
#include "runtime/transfer/device_memory.h"
#include "runtime/transfer/transfer_queue.h"

namespace sunda {

/// A tag for each cell that a kernel could claim to write.
class OwnerTags {
 public:
  /// Has none unless the kernel claims cells.
  OwnerTags(const Dependences& dependences, const Walk& walk);

  [[nodiscard]] uint64_t bytesOnDevice() const { return bytes_; }
  /// For LaunchHeader::tags, once they have been placed.
  [[nodiscard]] uint64_t address() const { return address_; }

  void place(DeviceBuffer& buffer);
  /// Asks for the table to be sent, and the tags to be zeroed.
  void reset(TransferQueue& transfers) const;

 private:
  TagTable table_;
  uint64_t bytes_ = 0;
  uint64_t address_ = 0;
};

}  // namespace sunda
