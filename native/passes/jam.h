// The steps from the function of one cell to that of a tile: see tiles.cpp.
#pragma once

#include <memory>

#include "ir/program.h"

namespace sunda::passes {

/// Keeps the elements that `cell` writes in registers. Where it returns after `top`, it then stores them if `inside`
/// holds, and gives true. False if the elements are not known at the end of `top`.
[[nodiscard]] bool deferStores(const ir::Program& program, ir::Function& cell, ir::Block* top, ir::Node* inside);

/// A function that does the work of `cell` for kTileSide rows and as many columns. Its first two parameters, the row
/// and the column, become that many each. Null if the cells would not stay in step, or would not share enough loads.
[[nodiscard]] std::unique_ptr<ir::Function> jam(ir::Function& cell);

}  // namespace sunda::passes
