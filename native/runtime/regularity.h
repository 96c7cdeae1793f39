#pragma once

#include "runtime/walk.h"

namespace sunda {

/// Whether all that the walk found is as regular as its footprint hopes: see LaunchHeader::regular.
[[nodiscard]] bool isRegular(const Walk& walk, uint32_t threads);

}  // namespace sunda
