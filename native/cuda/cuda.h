#pragma once

#include "runtime/device/device.h"

namespace sunda::cuda {

/// "cuda:0" and so on, as NVIDIA's driver numbers them.
[[nodiscard]] std::vector<std::unique_ptr<Device>> findDevices(const HeapRange& heap);

}  // namespace sunda::cuda
