#pragma once

#include <memory>
#include <vector>

#include "runtime/device/device.h"

namespace sunda::hsa {

/// A DeviceFinder: "hsa:N" for the runtime's Nth GPU agent.
[[nodiscard]] std::vector<std::unique_ptr<Device>> findDevices(const HeapRange& heap);

}  // namespace sunda::hsa
