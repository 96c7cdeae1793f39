// The lanes that compute a prefix ahead of the scalar code, by the rule in lanes/lookahead.h.
#include <llvm/Transforms/Utils/SSAUpdater.h>

#include "codegen/simd/simd_group.h"

namespace sunda::codegen {
namespace {

using ir::Node;
using Odds = Emitter::Odds;

/// The words of what has been computed: for `kCount` items or iterations from `kFirst` on, a bit for each that has
/// results, and a row for each result.
enum Word : uint8_t { kCount, kFirst, kValid, kRows };

llvm::Type* typeOfResults(Emitter& emit, const lanes::Plan::Ahead& ahead) {
  return llvm::ArrayType::get(emit.getInt64Ty(), kRows + ahead.lookahead.region.prefix->results.size() * ahead.width);
}

class PrefixSimdGroup final : public SimdGroup {
 public:
  PrefixSimdGroup(const SimdGroupKernel& kernel, const lanes::Plan::Ahead& ahead, const ScalarCode& scalar)
      : SimdGroup({scalar.emit, scalar.state, scalar.nodes}, kernel, ahead.schedule, ahead.width),
        ahead_(ahead),
        prefix_(*ahead.lookahead.region.prefix),
        counted_(ahead.lookahead.counted),
        scalar_(scalar) {}

  void write() {
    if (counted_) {
      words_ = emit_.stackSlot(typeOfResults(emit_, ahead_));
      emit_.SetInsertPoint(scalar_.endOf(ahead_.lookahead.region.loop->preheader())->getTerminator());
      set(kCount, emit_.word(0));
    } else {
      emit_.SetInsertPoint(emit_.function().front().getTerminator());
      words_ = emit_.pointer(state_.get(ThreadState::kAhead));
    }
    watchWrites();
    llvm::BasicBlock* start = scalar_.startOf(ahead_.lookahead.start());
    llvm::BasicBlock* usual = start->splitBasicBlock(start->begin());
    start->getTerminator()->eraseFromParent();
    emit_.SetInsertPoint(start);
    Value* own = counted_ ? emit_.toWord(scalar_.valueOf(counted_->counter)) : state_.get(ThreadState::kItem);
    emit_.when(emit_.CreateICmpUGE(emit_.CreateSub(own, get(kFirst)), get(kCount)), Odds::Even, [&] { compute(own); });
    Value* lane = emit_.CreateSub(own, get(kFirst));
    llvm::BasicBlock* skip = emit_.newBlock();
    emit_.branch(emit_.CreateTrunc(emit_.CreateLShr(get(kValid), lane), emit_.getInt1Ty()), skip, usual);
    emit_.SetInsertPoint(skip);
    takeResults(lane);
    restoreDominance(emit_.function());
  }

 private:
  Value* wordAt(Value* number) { return emit_.CreateGEP(emit_.getInt64Ty(), words_, number); }
  Value* get(Word word) { return emit_.CreateFreeze(emit_.CreateLoad(emit_.getInt64Ty(), wordAt(emit_.word(word)))); }
  void set(Word word, Value* value) { emit_.CreateStore(value, wordAt(emit_.word(word))); }
  Value* rowOf(size_t result) { return emit_.word(kRows + result * vectors_.width); }

  void watchWrites() {
    // In the function's order, as the text is the cache's key.
    ahead_.lookahead.region.function->forEachNode([&](const Node& node) {
      for (const auto& [write, object] : llvm::make_range(ahead_.lookahead.watched.equal_range(&node))) {
        // A row's lanes make the write without its scalar code.
        const lanes::Plan::Row* row = kernel_.plan.rowOf(write->block);
        emit_.SetInsertPoint(scalar_.endOf(row ? row->iterations.loop->preheader() : write->block)->getTerminator());
        Value* isHit = emit_.CreateICmpEQ(scalar_.valueOf(write->holder()), scalar_.valueOf(object));
        set(kCount, emit_.CreateSelect(isHit, emit_.word(0), get(kCount)));
      }
    });
  }

  void compute(Value* first) {
    Value* end = counted_ ? endOf(*counted_) : state_.get(ThreadState::kBatchEnd);
    Value* left = emit_.CreateSub(end, first);
    set(kFirst, first);
    set(kCount, vectors_.atMostAll(left));
    set(kValid, emit_.word(0));
    emit_.when(emit_.CreateICmpSGE(left, emit_.word(ahead_.fewest)), Odds::Even, [&] {
      if (counted_) {
        values_[counted_->counter] = vectors_.countFrom(emit_.fromWord(first, Type::Int));
        limitTest_ = counted_->testBlock;
      }
      run(vectors_.firstLanes(left, ahead_.fewest));
      emit_.CreateBr(abandoned_);
      emit_.SetInsertPoint(abandoned_);
    });
  }

  void finishPrefix() override {
    for (const auto& [number, result] : llvm::enumerate(prefix_.results)) {
      emit_.CreateAlignedStore(emit_.CreateFreeze(emit_.toWord(vectors_.spread(valueOf(result)))),
                               wordAt(rowOf(number)), llvm::Align(8));
    }
    set(kValid, emit_.CreateZExt(vectors_.bits(mask()), emit_.getInt64Ty()));
  }

  void takeResults(Value* lane) {
    llvm::BasicBlock* skip = emit_.GetInsertBlock();
    std::vector<Value*> taken;
    for (const auto& [number, result] : llvm::enumerate(prefix_.results))
      taken.push_back(emit_.fromWord(emit_.CreateLoad(emit_.getInt64Ty(), wordAt(emit_.CreateAdd(rowOf(number), lane))),
                                     result->type));
    emit_.CreateBr(scalar_.startOf(prefix_.last));
    for (const auto& [result, value] : llvm::zip(prefix_.results, taken)) {
      if (result->block == prefix_.last) llvm::cast<llvm::PHINode>(scalar_.valueOf(result))->addIncoming(value, skip);
    }
    for (const auto& [result, value] : llvm::zip(prefix_.results, taken)) {
      auto* usual = llvm::dyn_cast<llvm::Instruction>(scalar_.valueOf(result));
      if (usual && result->block != prefix_.last) merge(*usual, value, skip);
    }
  }

  static void merge(llvm::Instruction& usual, Value* taken, llvm::BasicBlock* skip) {
    llvm::SSAUpdater updater;
    updater.Initialize(usual.getType(), "");
    updater.AddAvailableValue(usual.getParent(), &usual);
    updater.AddAvailableValue(skip, taken);
    for (llvm::Use* use : llvm::to_vector(llvm::make_pointer_range(usual.uses()))) {
      const auto* user = llvm::cast<llvm::Instruction>(use->getUser());
      if (user->getParent() != usual.getParent() || llvm::isa<llvm::PHINode>(user)) updater.RewriteUse(*use);
    }
  }

  Lanes outside(const Node& node) override { return {scalar_.valueOf(&node)}; }

  Lanes lower(const Node& node, llvm::ArrayRef<Lanes> in) override {
    // All lanes are of one item, with one arena and one table of stores.
    const bool isOwn = counted_ && node.op == ir::Op::Load && schedule_.varies(&node) &&
                       (node.isReread || lanes::needsArena(kernel_.program, node));
    auto loadOne = [&](Value* /*lane*/, llvm::ArrayRef<Value*> operands) { return nodes_.lower(node, operands); };
    const Lanes result = isOwn ? varying(vectors_.oneByOne(mask(), in, loadOne)) : SimdGroup::lower(node, in);
    keepApart(ahead_.lookahead.apart, node, result);
    return result;
  }

  const lanes::Plan::Ahead& ahead_;
  const lanes::Prefix& prefix_;
  const std::optional<passes::CountedLoop>& counted_;
  const ScalarCode& scalar_;
  Value* words_ = nullptr;
};

}  // namespace

void lookAhead(const SimdGroupKernel& kernel, const lanes::Plan::Ahead& ahead, const ScalarCode& scalar) {
  PrefixSimdGroup(kernel, ahead, scalar).write();
}

void prepareLookahead(const SimdGroupKernel& kernel, Emitter& emit, ThreadState& state, Value* end) {
  if (kernel.plan.aheads.empty() || kernel.plan.aheads.front().lookahead.counted) return;
  Value* words = emit.stackSlot(typeOfResults(emit, kernel.plan.aheads.front()));
  emit.CreateStore(emit.word(0), emit.CreateConstGEP1_32(emit.getInt64Ty(), words, kCount));
  state.set(ThreadState::kAhead, emit.CreatePtrToInt(words, emit.getInt64Ty()));
  state.set(ThreadState::kBatchEnd, end);
}

}  // namespace sunda::codegen
