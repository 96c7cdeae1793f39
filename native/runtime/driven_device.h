#pragma once

#include <memory>

#include "runtime/open_device.h"

namespace sunda {

/// What Device::load makes of a module.
[[nodiscard]] std::unique_ptr<Kernel> makeKernel(const std::shared_ptr<OpenDevice>& device,
                                                 const std::shared_ptr<const KernelInfo>& info,
                                                 std::unique_ptr<Module> module);

}  // namespace sunda
