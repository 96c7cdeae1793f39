#include "codegen/scalar/group_sums.h"

#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Module.h>

#include "codegen/scalar/thread_group.h"
#include "kernel/launch.h"

namespace sunda::codegen {
namespace {

constexpr unsigned kSharedSpace = 3;
/// A thread loads so many bytes at once. Rows are as much longer than their terms, and so begin in different banks.
constexpr uint32_t kLoadBytes = 16;

Value* add(Emitter& emit, Value* sum, llvm::ArrayRef<Value*> terms) {
  if (terms.size() == 2) return emit.CreateIntrinsic(llvm::Intrinsic::fma, sum->getType(), {terms[0], terms[1], sum});
  return sum->getType()->isIntegerTy() ? emit.CreateAdd(sum, terms[0]) : emit.CreateFAdd(sum, terms[0]);
}

/// Has a row for each term of a thread. All sums of one size share it, also those of groups that are in other loops.
class SharedRows {
 public:
  SharedRows(Emitter& emit, llvm::Type* type, size_t rows)
      : emit_(emit), bytes_(type->getPrimitiveSizeInBits() / 8), pitch_(kBlockThreads * bytes_ + kLoadBytes) {
    const std::string name = "terms" + std::to_string(bytes_);
    memory_ = emit.module().getNamedGlobal(name);
    if (memory_ && memory_->getValueType()->getArrayNumElements() >= rows * pitch_) return;
    auto* all = llvm::ArrayType::get(emit.getInt8Ty(), rows * pitch_);
    llvm::GlobalVariable* smaller =
        std::exchange(memory_, new llvm::GlobalVariable(emit.module(), all, false, llvm::GlobalValue::InternalLinkage,
                                                        llvm::UndefValue::get(all), "", nullptr,
                                                        llvm::GlobalValue::NotThreadLocal, kSharedSpace));
    if (smaller) {
      smaller->replaceAllUsesWith(memory_);
      smaller->eraseFromParent();
    }
    memory_->setName(name);
    memory_->setAlignment(llvm::Align(kLoadBytes));
  }

  /// Of the term of this thread of the block.
  Value* place(Value* row, Value* thread) {
    return emit_.offset(memory_, emit_.CreateAdd(emit_.CreateMul(row, emit_.getInt32(pitch_)),
                                                 emit_.CreateMul(thread, emit_.getInt32(bytes_))));
  }

 private:
  Emitter& emit_;
  const uint32_t bytes_;
  const uint32_t pitch_;
  llvm::GlobalVariable* memory_;
};

/// Gives thread k the new value of sum k.
Value* addRows(Emitter& emit, llvm::ArrayRef<Value*> sums, size_t factors) {
  llvm::Type* type = sums.front()->getType();
  const size_t count = sums.size() / (1 + factors);
  const auto operand = [&](size_t sum, size_t index) { return sums[sum * (1 + factors) + index]; };
  const bool sharesLast =
      factors == 2 && llvm::all_of(llvm::seq(count), [&](size_t sum) { return operand(sum, 2) == operand(0, 2); });
  const size_t used = sharesLast ? count + 1 : count * factors;
  SharedRows rows(emit, type, used);
  Value* thread = threadInBlock(emit);
  barrier(emit);
  for (size_t row = 0; row < used; row++)
    emit.CreateStore(operand(row % count, 1 + row / count), rows.place(emit.getInt32(row), thread));
  barrier(emit);

  // The other threads repeat the last sum.
  Value* own = emit.CreateBinaryIntrinsic(llvm::Intrinsic::umin, groupLane(emit), emit.getInt32(count - 1));
  Value* sum = operand(0, 0);
  for (size_t other = 1; other < count; other++)
    sum = emit.CreateSelect(emit.CreateICmpEQ(own, emit.getInt32(other)), operand(other, 0), sum);
  Value* first = emit.CreateAnd(thread, -emit.target.groupThreads);
  std::vector<Value*> starts{rows.place(own, first)};
  if (factors == 2)
    starts.push_back(rows.place(emit.CreateAdd(sharesLast ? emit.getInt32(0) : own, emit.getInt32(count)), first));
  auto* wide = llvm::FixedVectorType::get(type, 8 * kLoadBytes / type->getPrimitiveSizeInBits());
  for (uint32_t load = 0; load < emit.target.groupThreads / wide->getNumElements(); load++) {
    const auto loaded = llvm::map_to_vector(starts, [&](Value* start) {
      return emit.CreateAlignedLoad(wide, emit.offset(start, emit.getInt32(load * kLoadBytes)),
                                    llvm::Align(kLoadBytes));
    });
    for (uint32_t i = 0; i < wide->getNumElements(); i++)
      sum = add(emit, sum,
                llvm::map_to_vector(loaded, [&](Value* terms) { return emit.CreateExtractElement(terms, i); }));
  }
  return sum;
}

}  // namespace

Value* addInOrder(Emitter& emit, Value* hasTerms, llvm::ArrayRef<Value*> sums, size_t factors) {
  const size_t count = sums.size() / (1 + factors);
  const auto arrayOf = [&](const std::function<Value*(llvm::ArrayRef<Value*> operands, size_t number)>& make) {
    Value* all = llvm::PoisonValue::get(llvm::ArrayType::get(sums.front()->getType(), count));
    for (size_t i = 0; i < count; i++)
      all = emit.CreateInsertValue(all, make(sums.slice(i * (1 + factors), 1 + factors), i), i);
    return all;
  };
  if (emit.target.groupThreads == 1)
    return arrayOf([&](auto operands, size_t) { return add(emit, operands.front(), operands.drop_front()); });
  // If a thread has left, the results are dropped anyway, but those of the others must not differ.
  return emit.choose(
      emit.CreateAnd(emit.CreateIsNotNull(ballot(emit, hasTerms)), isWhole(emit)),
      [&] {
        Value* own = addRows(emit, sums, factors);
        return arrayOf([&](auto, size_t number) { return shuffle(emit, own, emit.getInt32(number)); });
      },
      [&] { return arrayOf([](auto operands, size_t) { return operands.front(); }); });
}

}  // namespace sunda::codegen
