#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>

#include <map>

#include "codegen/llvm_passes/mask_widening.h"

namespace sunda::codegen {
namespace {

using llvm::Instruction;
using llvm::Value;

bool isMask(const Value* value) { return value->getType()->isVectorTy() && value->getType()->isIntOrIntVectorTy(1); }

class Widening {
 public:
  Widening(llvm::Function& function, uint32_t bits)
      : function_(function), builder_(function.getContext()), bits_(bits) {}

  void run() {
    std::vector<Instruction*> masks;
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function_)) {
      for (Instruction& instruction : *block) {
        if (isMask(&instruction)) masks.push_back(&instruction);
      }
    }
    for (Instruction* mask : masks) widen(*mask);
    for (Instruction* mask : masks) {
      const auto* phi = llvm::dyn_cast<llvm::PHINode>(mask);
      for (unsigned i = 0; phi && i < phi->getNumIncomingValues(); i++) {
        llvm::cast<llvm::PHINode>(wide_[phi])->addIncoming(wideOf(phi->getIncomingValue(i)), phi->getIncomingBlock(i));
      }
    }
    for (Instruction* mask : masks) redirect(*mask);
    for (Instruction* old : replaced_) old->replaceAllUsesWith(llvm::PoisonValue::get(old->getType()));
    for (Instruction* old : replaced_) old->eraseFromParent();
  }

 private:
  llvm::Type* typeFor(const Value* mask) { return mask->getType()->getWithNewType(builder_.getIntNTy(bits_)); }

  Value* wideOf(Value* mask) {
    Value*& wide = wide_[mask];
    // A constant or a parameter.
    if (!wide) wide = llvm::IRBuilder(&*function_.front().getFirstInsertionPt()).CreateSExt(mask, typeFor(mask));
    return wide;
  }

  /// Null unless the instruction only joins other masks.
  Value* logic(Instruction& mask) {
    namespace pattern = llvm::PatternMatch;
    Value* a = nullptr;
    Value* b = nullptr;
    Value* condition = nullptr;
    if (llvm::isa<llvm::PHINode>(mask)) return builder_.CreatePHI(typeFor(&mask), mask.getNumOperands());
    if (match(&mask, m_LogicalAnd(pattern::m_Value(a), pattern::m_Value(b))))
      return builder_.CreateAnd(wideOf(a), wideOf(b));
    if (match(&mask, m_LogicalOr(pattern::m_Value(a), pattern::m_Value(b))))
      return builder_.CreateOr(wideOf(a), wideOf(b));
    if (match(&mask, m_Xor(pattern::m_Value(a), pattern::m_Value(b)))) return builder_.CreateXor(wideOf(a), wideOf(b));
    if (match(&mask, m_Freeze(pattern::m_Value(a)))) return builder_.CreateFreeze(wideOf(a));
    if (match(&mask, m_Select(pattern::m_Value(condition), pattern::m_Value(a), pattern::m_Value(b)))) {
      return builder_.CreateSelect(isMask(condition) ? builder_.CreateIsNeg(wideOf(condition)) : condition, wideOf(a),
                                   wideOf(b));
    }
    const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&mask);
    return shuffle ? builder_.CreateShuffleVector(wideOf(mask.getOperand(0)), wideOf(mask.getOperand(1)),
                                                  shuffle->getShuffleMask())
                   : nullptr;
  }

  void widen(Instruction& mask) {
    builder_.SetInsertPoint(&mask);
    Value* wide = logic(mask);
    if (wide) {
      replaced_.insert(&mask);
    } else {
      builder_.SetInsertPoint(mask.getNextNode());
      wide = builder_.CreateSExt(&mask, typeFor(&mask));
    }
    wide_[&mask] = wide;
  }

  void redirect(Instruction& mask) {
    for (llvm::Use& use : llvm::make_early_inc_range(mask.uses())) {
      auto* user = llvm::cast<Instruction>(use.getUser());
      const bool near = !replaced_.contains(&mask) && user->getParent() == mask.getParent();
      if (near || replaced_.contains(user) || llvm::isa<llvm::PHINode>(user)) continue;
      builder_.SetInsertPoint(user);
      use.set(builder_.CreateIsNeg(wide_[&mask]));
    }
  }

  llvm::Function& function_;
  llvm::IRBuilder<> builder_;
  const uint32_t bits_;
  std::map<const Value*, Value*> wide_;
  llvm::SetVector<Instruction*> replaced_;
};

}  // namespace

void widenMasks(llvm::Function& function, uint32_t bits) {
  if (!function.isDeclaration()) Widening(function, bits).run();
}

}  // namespace sunda::codegen
