// From GPUOffloadDevice to devices.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/device.h"

namespace sunda::jni {

/// The named devices, or with no names every GPU, which may be none. Throws DeviceError if a named one is missing.
[[nodiscard]] std::vector<std::unique_ptr<Device>> chooseDevices(std::span<const std::string> names,
                                                                 const HeapRange& heap);

}  // namespace sunda::jni
