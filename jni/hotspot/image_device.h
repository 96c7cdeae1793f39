#pragma once

#include <memory>

#include "runtime/device/device.h"

namespace sunda::jni {

/// The same device, whose kernels fill the calling thread's HeapImage before each slice and write it back afterwards.
[[nodiscard]] std::unique_ptr<Device> onHeapImage(std::unique_ptr<Device> device);

}  // namespace sunda::jni
