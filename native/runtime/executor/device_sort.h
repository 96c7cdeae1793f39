#pragma once

#include <functional>

#include "kernel/kernel_info.h"
#include "runtime/transfer/device_memory.h"
#include "runtime/transfer/transfer_queue.h"

namespace sunda {

/// Sorts the elements that a slice's items have stored in their mirror: see KernelInfo::sorted.
class DeviceSort {
 public:
  /// For the items [first, end). Takes its scratch memory, and so throws OutOfDeviceMemory.
  DeviceSort(const KernelInfo& info, std::span<const uint64_t> arguments, uint64_t base, int64_t first, int64_t end,
             DeviceBuffer& scratch);

  /// False if it has given up, which it may between two passes.
  [[nodiscard]] bool run(TransferQueue& transfers, const std::function<bool()>& giveUp) const;

 private:
  const Type type_;
  const uint64_t count_;
  const uint64_t bytes_;
  const uint64_t elements_;
  const uint64_t scratch_;
};

}  // namespace sunda
