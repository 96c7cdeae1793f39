#include "codegen/llvm_passes/load_merging.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <map>

namespace sunda::codegen {
namespace {

using llvm::Value;
using Run = llvm::ArrayRef<llvm::LoadInst*>;

constexpr size_t kShortestRun = 8;
constexpr unsigned kGlobalSpace = 1;

/// Bytes are shifted into place, and wider elements chosen.
uint64_t pieceBytes(uint64_t elementBytes) { return elementBytes == 1 ? 4 : 16; }

void takeBytes(llvm::IRBuilder<>& builder, llvm::ArrayRef<Value*> words, Value* skew, Run run) {
  llvm::Type* word = builder.getInt32Ty();
  Value* shift = builder.CreateShl(builder.CreateTrunc(skew, word), 3);
  for (size_t at = 0; at < run.size(); at += 4) {
    Value* bytes = builder.CreateIntrinsic(llvm::Intrinsic::fshr, word, {words[at / 4 + 1], words[at / 4], shift});
    for (size_t i = 0; i < 4; i++)
      run[at + i]->replaceAllUsesWith(builder.CreateTrunc(builder.CreateLShr(bytes, 8 * i), builder.getInt8Ty()));
  }
}

void takeElements(llvm::IRBuilder<>& builder, llvm::ArrayRef<Value*> pieces, Value* skew, Run run, uint64_t bytes) {
  const uint64_t each = pieceBytes(bytes) / bytes;
  std::vector<Value*> elements;
  for (size_t i = 0; i + 1 < pieces.size() * each; i++)
    elements.push_back(builder.CreateExtractElement(pieces[i / each], i % each));
  for (uint64_t step = each / 2; step > 0; step /= 2) {
    Value* moves = builder.CreateIsNotNull(builder.CreateAnd(skew, step * bytes));
    for (size_t i = 0; i + step < elements.size(); i++)
      elements[i] = builder.CreateSelect(moves, elements[i + step], elements[i]);
    elements.resize(elements.size() - step);
  }
  for (size_t i = 0; i < run.size(); i++) run[i]->replaceAllUsesWith(elements[i]);
}

/// `run` is as long as whole pieces, and begins at `base + offset`. No piece is loaded that has none of it.
void merge(Value* base, int64_t offset, Run run, uint64_t bytes) {
  llvm::IRBuilder<> builder(*llvm::min_element(run, [](auto* a, auto* b) { return a->comesBefore(b); }));
  const uint64_t piece = pieceBytes(bytes);
  llvm::Type* type = builder.getInt32Ty();
  if (bytes > 1) type = llvm::FixedVectorType::get(run.front()->getType(), piece / bytes);
  Value* first = builder.CreatePtrAdd(base, builder.getInt64(offset));
  Value* skew = builder.CreateAnd(builder.CreatePtrToInt(first, builder.getInt64Ty()), piece - bytes);
  Value* aligned = builder.CreatePtrAdd(first, builder.CreateNeg(skew));
  std::vector<Value*> pieces;
  for (uint64_t at = 0; at <= run.size() * bytes; at += piece) {
    Value* place = builder.getInt64(at);
    if (at == run.size() * bytes)
      place = builder.CreateSelect(builder.CreateIsNull(skew), builder.getInt64(at - piece), place);
    llvm::LoadInst* load = builder.CreateAlignedLoad(type, builder.CreatePtrAdd(aligned, place), llvm::Align(piece));
    load->copyMetadata(*run.front(), llvm::LLVMContext::MD_invariant_load);
    pieces.push_back(load);
  }
  bytes == 1 ? takeBytes(builder, pieces, skew, run) : takeElements(builder, pieces, skew, run, bytes);
  for (llvm::LoadInst* each : run) each->eraseFromParent();
}

/// Those that are known to be aligned are left to LLVM.
bool canMerge(const llvm::LoadInst& load, uint64_t bytes) {
  return load.isSimple() && load.getPointerAddressSpace() == kGlobalSpace && (bytes == 1 || bytes == 4) &&
         load.getAlign() == bytes && (load.getType()->isIntegerTy(8 * bytes) || load.getType()->isFloatingPointTy());
}

}  // namespace

void mergeLoads(llvm::Function& function) {
  const llvm::DataLayout& layout = function.getDataLayout();
  for (llvm::BasicBlock& block : function) {
    llvm::MapVector<std::tuple<Value*, llvm::Type*, int>, std::map<int64_t, llvm::LoadInst*>> loads;
    int stores = 0;
    for (llvm::Instruction& instruction : block) {
      stores += instruction.mayWriteToMemory() ? 1 : 0;
      auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
      if (!load || !canMerge(*load, layout.getTypeStoreSize(load->getType()))) continue;
      llvm::APInt offset(layout.getIndexTypeSizeInBits(load->getPointerOperandType()), 0);
      Value* base = load->getPointerOperand()->stripAndAccumulateConstantOffsets(layout, offset, true);
      const int version = load->hasMetadata(llvm::LLVMContext::MD_invariant_load) ? -1 : stores;
      loads[{base, load->getType(), version}].emplace(offset.getSExtValue(), load);
    }
    for (const auto& [key, byOffset] : loads) {
      const uint64_t bytes = layout.getTypeStoreSize(std::get<llvm::Type*>(key));
      for (auto next = byOffset.begin(); next != byOffset.end();) {
        const int64_t first = next->first;
        std::vector<llvm::LoadInst*> run;
        for (; next != byOffset.end() && next->first - first == static_cast<int64_t>(run.size() * bytes); ++next)
          run.push_back(next->second);
        if (run.size() >= kShortestRun)
          merge(std::get<Value*>(key), first, Run(run).drop_back(run.size() % (pieceBytes(bytes) / bytes)), bytes);
      }
    }
  }
}

}  // namespace sunda::codegen
