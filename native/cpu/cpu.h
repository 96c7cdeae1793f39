#pragma once

#include <optional>

#include "runtime/device/device.h"

namespace sunda::cpu {

/// "cpu", and "cpu:mirrored": the same processors as a GPU behind a bus, so that tests reach that path without one.
/// The first has vectors of `vectorBits`, by default the widest that the processor has, and the second none.
[[nodiscard]] std::vector<std::unique_ptr<Device>> findDevices(const HeapRange& heap,
                                                               std::optional<uint32_t> vectorBits);

}  // namespace sunda::cpu
