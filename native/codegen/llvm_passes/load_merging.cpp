#include "codegen/llvm_passes/byte_load_merging.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <map>

namespace sunda::codegen {
namespace {

constexpr size_t kShortestRun = 8;

/// `run` is a multiple of four bytes long, and begins at `base + offset`. No word is loaded that has none of them.
void merge(llvm::Value* base, int64_t offset, llvm::ArrayRef<llvm::LoadInst*> run) {
  llvm::IRBuilder<> builder(*llvm::min_element(run, [](auto* a, auto* b) { return a->comesBefore(b); }));
  llvm::Type* word = builder.getInt32Ty();
  llvm::Value* first = builder.CreatePtrAdd(base, builder.getInt64(offset));
  llvm::Value* skew = builder.CreateAnd(builder.CreatePtrToInt(first, builder.getInt64Ty()), 3);
  llvm::Value* aligned = builder.CreatePtrAdd(first, builder.CreateNeg(skew));
  llvm::Value* shift = builder.CreateShl(builder.CreateTrunc(skew, word), 3);
  const auto load = [&](llvm::Value* bytes) {
    llvm::LoadInst* result = builder.CreateAlignedLoad(word, builder.CreatePtrAdd(aligned, bytes), llvm::Align(4));
    result->copyMetadata(*run.front(), llvm::LLVMContext::MD_invariant_load);
    return result;
  };
  llvm::Value* low = load(builder.getInt64(0));
  for (size_t at = 0; at < run.size(); at += 4) {
    llvm::Value* next = builder.getInt64(at + 4);
    if (at + 4 == run.size()) next = builder.CreateSelect(builder.CreateIsNull(skew), builder.getInt64(at), next);
    llvm::Value* high = load(next);
    llvm::Value* bytes = builder.CreateIntrinsic(llvm::Intrinsic::fshr, word, {high, std::exchange(low, high), shift});
    for (size_t i = 0; i < 4; i++)
      run[at + i]->replaceAllUsesWith(builder.CreateTrunc(builder.CreateLShr(bytes, 8 * i), builder.getInt8Ty()));
  }
  for (llvm::LoadInst* each : run) each->eraseFromParent();
}

}  // namespace

void mergeByteLoads(llvm::Function& function) {
  for (llvm::BasicBlock& block : function) {
    llvm::MapVector<llvm::Value*, std::map<int64_t, llvm::LoadInst*>> loads;
    for (llvm::Instruction& instruction : block) {
      auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
      if (!load || !load->getType()->isIntegerTy(8) || !load->hasMetadata(llvm::LLVMContext::MD_invariant_load))
        continue;
      const llvm::DataLayout& layout = function.getDataLayout();
      llvm::APInt offset(layout.getIndexTypeSizeInBits(load->getPointerOperandType()), 0);
      llvm::Value* base = load->getPointerOperand()->stripAndAccumulateConstantOffsets(layout, offset, true);
      loads[base].emplace(offset.getSExtValue(), load);
    }
    for (const auto& [base, byOffset] : loads) {
      for (auto next = byOffset.begin(); next != byOffset.end();) {
        const int64_t first = next->first;
        std::vector<llvm::LoadInst*> run;
        for (; next != byOffset.end() && next->first == first + std::ssize(run); ++next) run.push_back(next->second);
        if (run.size() >= kShortestRun) merge(base, first, llvm::ArrayRef(run).drop_back(run.size() % 4));
      }
    }
  }
}

}  // namespace sunda::codegen
