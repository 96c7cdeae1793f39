#include "codegen/llvm_passes/narrow_division.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>

namespace sunda::codegen {

void hideNarrowDividends(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& division : llvm::make_early_inc_range(llvm::instructions(function))) {
      // A constant divisor becomes a multiplication.
      if (!division.isIntDivRem() || llvm::isa<llvm::Constant>(division.getOperand(1))) continue;
      llvm::IRBuilder<> builder(&division);
      const auto opcode = llvm::cast<llvm::BinaryOperator>(division).getOpcode();
      const bool isSigned = opcode == llvm::Instruction::SDiv || opcode == llvm::Instruction::SRem;
      llvm::Type* type = builder.getIntNTy(llvm::alignTo(division.getType()->getIntegerBitWidth(), 32));
      const auto operand = [&](unsigned i) { return builder.CreateIntCast(division.getOperand(i), type, isSigned); };

      auto* identity = llvm::InlineAsm::get(llvm::FunctionType::get(type, type, false), "", "=v,0", false);
      llvm::CallInst* dividend = builder.CreateCall(identity, operand(0));
      dividend->setDoesNotAccessMemory();
      dividend->setDoesNotThrow();
      division.replaceAllUsesWith(
          builder.CreateTrunc(builder.CreateBinOp(opcode, dividend, operand(1)), division.getType()));
      division.eraseFromParent();
    }
  }
}

}  // namespace sunda::codegen
