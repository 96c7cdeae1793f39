#include "codegen/llvm_passes/division_grouping.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace sunda::codegen {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;

bool isExact(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  const auto* text = call ? llvm::dyn_cast<llvm::InlineAsm>(call->getCalledOperand()) : nullptr;
  return instruction.getOpcode() == Instruction::FDiv || (text && text->getAsmString().starts_with("sqrt.rn"));
}

/// The hardware's estimate, refined, and then corrected by a remainder that a fused operation gives exactly. That
/// rounds correctly as long as nothing on the way overflows or loses bits to underflow.
class Steps : public llvm::IRBuilder<> {
 public:
  using IRBuilder::IRBuilder;

  Value* divide(Value* a, Value* b) {
    const bool single = a->getType()->isFloatTy();
    Value* reciprocal = single ? CreateIntrinsic(Intrinsic::nvvm_rcp_approx_ftz_f, {}, {b})
                               : withLowWord(CreateIntrinsic(Intrinsic::nvvm_rcp_approx_ftz_d, {}, {b}), getInt32(1));
    auto error = [&] { return fma(CreateFNeg(b), reciprocal, real(b, 1)); };
    if (!single) {
      Value* first = error();
      reciprocal = fma(reciprocal, fma(first, first, first), reciprocal);
    }
    reciprocal = fma(reciprocal, error(), reciprocal);
    Value* rough = CreateFMul(a, reciprocal);
    Value* quotient = fma(reciprocal, fma(CreateFNeg(b), rough, a), rough);
    // A divisor that is too small, or a quotient that is too large, gives NaN.
    require(CreateFCmpOGE(magnitude(a), real(magnitude(a), 0x1p-100)));
    require(CreateFCmpOGE(magnitude(quotient), real(magnitude(a), 0x1p-100)));
    require(CreateFCmpOLE(magnitude(b), real(magnitude(a), 0x1p100)));
    return quotient;
  }

  Value* squareRoot(Value* a) {
    const bool single = a->getType()->isFloatTy();
    // From 2^-101 or 2^-970 up to the greatest finite value.
    const uint32_t least = single ? 0x0D000000 : 0x03500000;
    const uint32_t infinite = single ? 0x7F800000 : 0x7FF00000;
    Value* above = CreateSub(highWord(a), getInt32(least));
    require(CreateICmpULT(above, getInt32(infinite - least)));
    Value* inverse = single ? CreateIntrinsic(Intrinsic::nvvm_rsqrt_approx_ftz_f, {}, {a})
                            : withLowWord(CreateIntrinsic(Intrinsic::nvvm_rsqrt_approx_ftz_d, {}, {a}), above);
    if (!single) {
      Value* error = fma(a, CreateFNeg(CreateFMul(inverse, inverse)), real(a, 1));
      inverse = fma(fma(error, real(a, 0.375), real(a, 0.5)), CreateFMul(inverse, error), inverse);
    }
    Value* rough = CreateFMul(a, inverse);
    return fma(fma(CreateFNeg(rough), rough, a), CreateFMul(inverse, real(a, 0.5)), rough);
  }

  Value* inRange = getTrue();

 private:
  static Value* real(const Value* like, double value) { return llvm::ConstantFP::get(like->getType(), value); }
  void require(Value* condition) { inRange = CreateAnd(condition, inRange); }
  Value* fma(Value* a, Value* b, Value* c) { return CreateIntrinsic(Intrinsic::fma, {a->getType()}, {a, b, c}); }

  Value* highWord(Value* value) {
    return value->getType()->isFloatTy() ? CreateBitCast(value, getInt32Ty())
                                         : CreateIntrinsic(Intrinsic::nvvm_d2i_hi, {}, {value});
  }

  Value* withLowWord(Value* value, Value* low) {
    return CreateIntrinsic(Intrinsic::nvvm_lohi_i2d, {}, {low, highWord(value)});
  }

  /// A double's upper half orders as a float does, with 2^100 standing for about 2^800, and is quicker to compare.
  Value* magnitude(Value* value) {
    return CreateUnaryIntrinsic(Intrinsic::fabs, CreateBitCast(highWord(value), getFloatTy()));
  }
};

void group(Instruction* first, Instruction* end) {
  BasicBlock* fast = first->getParent();
  BasicBlock* slow = fast->splitBasicBlock(first);
  BasicBlock* after = slow->splitBasicBlock(end);
  fast->getTerminator()->eraseFromParent();
  Steps steps(fast);
  llvm::ValueToValueMapTy copies;
  for (Instruction& original : llvm::drop_end(*slow)) {
    Instruction* copy = steps.Insert(original.clone());
    llvm::RemapInstruction(copy, copies, llvm::RF_IgnoreMissingLocals | llvm::RF_NoModuleLevelChanges);
    Value* result = copy;
    if (isExact(original)) {
      result = llvm::isa<llvm::CallInst>(copy) ? steps.squareRoot(copy->getOperand(0))
                                               : steps.divide(copy->getOperand(0), copy->getOperand(1));
      copy->eraseFromParent();
    }
    copies[&original] = result;
    if (!original.isUsedOutsideOfBlock(slow)) continue;
    llvm::PHINode* either = llvm::PHINode::Create(original.getType(), 2, "", after->begin());
    original.replaceUsesOutsideBlock(either, slow);
    either->addIncoming(result, fast);
    either->addIncoming(&original, slow);
  }
  steps.CreateCondBr(steps.inRange, after, slow, llvm::MDBuilder(fast->getContext()).createLikelyBranchWeights());
}

}  // namespace

void groupDivisions(llvm::Function& function) {
  if (function.isDeclaration()) return;
  const llvm::LoopInfo loops{llvm::DominatorTree(function)};
  std::vector<std::pair<Instruction*, Instruction*>> stretches;
  for (BasicBlock& block : function) {
    Instruction* first = block.getFirstNonPHI();
    int count = 0;
    for (Instruction& next : llvm::make_range(first->getIterator(), block.end())) {
      count += isExact(next) ? 1 : 0;
      if (!next.isTerminator() && !next.mayHaveSideEffects()) continue;
      if (std::exchange(count, 0) > 1 && loops.getLoopFor(&block)) stretches.emplace_back(first, &next);
      first = next.getNextNode();
    }
  }
  for (const auto& [first, end] : stretches) group(first, end);
}

}  // namespace sunda::codegen
