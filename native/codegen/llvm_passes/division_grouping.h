#pragma once

#include <llvm/IR/Function.h>

namespace sunda::codegen {

/// For NVIDIA's GPUs. ptxas turns each exact division or root into Newton steps and a branch to a routine for extreme
/// operands, and schedules nothing across that branch. Where a loop has several in a row with no effect between them,
/// this writes out the same steps, and runs that stretch again as it was if any operand turns out to be extreme.
void groupDivisions(llvm::Function& function);

}  // namespace sunda::codegen
