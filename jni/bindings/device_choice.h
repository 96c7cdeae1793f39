// From GPUOffloadDevice to devices.
#pragma once

#include <span>

#include "runtime/device/device.h"

namespace sunda::jni {

/// Those that GPUOffloadDevice names, in its order. For `auto`, every GPU or else the CPU: the first call then loads
/// the drivers, which takes a while, so make it only when a stream needs a device. Never empty. Calls no JNI. Throws
/// DeviceError if a named one is missing.
[[nodiscard]] std::span<Device* const> devices();

/// The CPU device, whether or not it is among those.
[[nodiscard]] Device& cpuDevice();

}  // namespace sunda::jni
