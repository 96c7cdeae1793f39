#pragma once

#include "ir/program.h"
#include "lanes/schedule.h"

namespace sunda::lanes {

struct Width {
  uint32_t lanes = 1;
  uint32_t valueBits = 32;  ///< The size of most values that vary: 32 or 64.
};

[[nodiscard]] size_t depthOf(const ir::Loop* loop);

/// One register's worth of ints, or several if the lanes stay together. They then share what is uniform, and a loop
/// that waits for its own last result runs as fast on four registers as on one.
[[nodiscard]] Width widthFor(const ir::Program& program, const Schedule& schedule, uint32_t vectorBits);

}  // namespace sunda::lanes
