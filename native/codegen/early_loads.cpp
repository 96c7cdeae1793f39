#include "codegen/early_loads.h"

#include <llvm/IR/Instructions.h>

namespace sunda::codegen {
namespace {

using llvm::Instruction;

/// Each one holds a register until its value is used.
constexpr unsigned kMostLoads = 20;

bool splitsBlock(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return instruction.getOpcode() == Instruction::FDiv || (call && call->isInlineAsm());
}

bool canMove(const llvm::Value* value, const Instruction* before, int depth) {
  const auto* instruction = llvm::dyn_cast<Instruction>(value);
  if (!instruction || instruction->getParent() != before->getParent() || instruction->comesBefore(before)) return true;
  const bool isAddress = !instruction->getType()->isFloatingPointTy() && !instruction->mayReadOrWriteMemory() &&
                         !llvm::isa<llvm::CallInst>(instruction);
  return depth > 0 && (isAddress || instruction->hasMetadata(llvm::LLVMContext::MD_invariant_load)) &&
         llvm::all_of(instruction->operands(),
                      [&](const llvm::Value* operand) { return canMove(operand, before, depth - 1); });
}

void hoist(llvm::Value* value, Instruction* before) {
  auto* instruction = llvm::dyn_cast<Instruction>(value);
  if (!instruction || instruction->getParent() != before->getParent() || instruction->comesBefore(before)) return;
  for (llvm::Value* operand : instruction->operands()) hoist(operand, before);
  instruction->moveBefore(before);
}

}  // namespace

void issueLoadsEarly(llvm::Function& function) {
  constexpr int kDeepestAddress = 12;
  for (llvm::BasicBlock& block : function) {
    const auto first = llvm::find_if(block, splitsBlock);
    std::vector<Instruction*> loads;
    for (Instruction& later : llvm::make_range(first, block.end())) {
      if (llvm::isa<llvm::LoadInst>(later) && loads.size() < kMostLoads) loads.push_back(&later);
    }
    for (Instruction* load : loads) {
      if (canMove(load, &*first, kDeepestAddress)) hoist(load, &*first);
    }
  }
}

}  // namespace sunda::codegen
