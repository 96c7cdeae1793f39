// Checks, before a launch, what the compiler has assumed to keep a kernel's items apart.
#pragma once

#include "kernel/kernel_info.h"
#include "runtime/device/device.h"
#include "runtime/heapwalk/distinctness.h"

namespace sunda {

/// The exits of those of Dependences::assumptions that may be false for the request's first `items`. Under the GC lock.
[[nodiscard]] std::vector<uint32_t> disproveAssumptions(const KernelInfo& info, const SliceRequest& request,
                                                        int64_t items, Distinctness& distinctness);

}  // namespace sunda
