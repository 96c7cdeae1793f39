#pragma once

#include "runtime/device.h"

namespace sunda::cpu {

/// "cpu", and "cpu:mirrored": the same processors as a card behind a bus, so that tests reach that path without one.
[[nodiscard]] std::vector<std::unique_ptr<Device>> findDevices(const HeapRange& heap);

}  // namespace sunda::cpu
