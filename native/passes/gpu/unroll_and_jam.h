// The steps from the function of one point to that of a tile: see register_tiling.cpp.
#pragma once

#include <memory>

#include "ir/program.h"

namespace sunda::passes {

/// Keeps the elements that `point` writes in registers. Where it returns after `top`, it then stores them if `inside`
/// holds, and gives true. False if the elements are not known at the end of `top`.
[[nodiscard]] bool sinkStores(const ir::Program& program, ir::Function& point, ir::Block* top, ir::Node* inside);

/// A function that does the work of `point` for kTileSide rows and as many columns. Its first two parameters, the row
/// and the column, become that many each. Null if the points would not stay in step, or would not share enough loads.
[[nodiscard]] std::unique_ptr<ir::Function> unrollAndJam(ir::Function& point);

}  // namespace sunda::passes
