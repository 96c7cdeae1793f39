#pragma once

#include "runtime/heapwalk/walk_cache.h"

namespace sunda {

/// Whether what a visit found is of the shape that its node speculates on: see LaunchHeader::regular.
[[nodiscard]] bool isRegular(const ObjectLayout& layout, const Walker::Node& node, const Visit& visit);

}  // namespace sunda
