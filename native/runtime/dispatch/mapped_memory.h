#pragma once

#include <memory>

#include "runtime/device/device.h"

namespace sunda {

/// Where a kernel has regions that are files or have no owner, gives one that first makes them safe to touch.
/// Otherwise gives `kernel`.
[[nodiscard]] std::unique_ptr<Kernel> withMappedMemory(std::unique_ptr<Kernel> kernel, const ir::Program& program);

}  // namespace sunda
