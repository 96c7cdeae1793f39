#pragma once

#include "ir/control_flow.h"

namespace sunda::passes {

/// Adds a copy of `loop` that leaves it by the same ways, with phis wherever the two meet. Gives the copy's preheader,
/// which nothing leads to yet.
ir::Block* cloneLoop(ir::Function& function, const ir::Loop& loop);

/// Gives an empty function copies of all the blocks of another.
void cloneBody(const ir::Function& from, ir::Function& to);

/// Puts an empty block on the edge between the two, and gives it.
ir::Block* splitEdge(ir::Function& function, ir::Block* from, ir::Block* to);

/// Moves the nodes of a block that is in no function to just before `node`.
void insertBefore(const ir::Node* node, ir::Block& scratch);

}  // namespace sunda::passes
