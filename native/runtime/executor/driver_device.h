#pragma once

#include <memory>

#include "runtime/executor/device_context.h"

namespace sunda {

/// What Device::load makes of a module.
[[nodiscard]] std::unique_ptr<Kernel> makeKernel(const std::shared_ptr<DeviceContext>& device,
                                                 const std::shared_ptr<const KernelInfo>& info,
                                                 std::unique_ptr<Module> module);

[[nodiscard]] std::unique_ptr<Device> makeDevice(std::unique_ptr<Driver> driver, const HeapRange& heap);

}  // namespace sunda
