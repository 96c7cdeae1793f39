#pragma once

#include "ir/program.h"

namespace sunda::passes {

/// Folds, numbers values, turns branches to a throw into guards, and removes what is dead.
void simplify(ir::Program& program);
void simplify(const ir::Program& program, ir::Function& function);

/// Runs both sides of the branch that ends `block`. Each is one block, and they lead to the same.
void makeSelects(ir::Function& function, ir::Block* block);

/// Whether the block branches on a comparison whose outcome is known on some path into it.
[[nodiscard]] bool canThreadJump(const ir::Block* block);
void threadJumps(ir::Function& function);

}  // namespace sunda::passes
