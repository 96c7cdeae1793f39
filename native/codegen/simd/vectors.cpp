#include "codegen/simd/vectors.h"

namespace sunda::codegen {

llvm::Constant* Vectors::numbers(llvm::Type* element) const {
  std::vector<llvm::Constant*> all;
  all.reserve(width);
  for (uint32_t lane = 0; lane < width; lane++) all.push_back(llvm::ConstantInt::get(element, lane));
  return llvm::ConstantVector::get(all);
}

Value* Vectors::spread(const Lanes& lanes) {
  if (!lanes.common) return lanes.each;
  return lanes.each ? emit_.CreateAdd(splat(lanes.common), lanes.each) : splat(lanes.common);
}

Value* Vectors::firstLanes(Value* count, uint32_t fewest) {
  if (fewest == width) return emit_.CreateNot(noLanes());
  // Not a comparison, which LLVM would make again in each block that uses it.
  Value* ones = emit_.CreateSub(emit_.CreateShl(emit_.word(1), atMostAll(count)), emit_.word(1));
  return emit_.CreateBitCast(emit_.CreateTrunc(ones, emit_.getIntNTy(width)), of(emit_.getInt1Ty()));
}

Value* Vectors::lowestOf(Value* bits) {
  return emit_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, emit_.CreateZExt(bits, emit_.getInt64Ty()),
                                     emit_.getTrue());
}

Value* Vectors::scratch(size_t number, llvm::Type* element) {
  Value*& slot = scratch_[number * 16 + element->getScalarSizeInBits() / 8];
  if (!slot) slot = emit_.stackSlot(of(element));
  return slot;
}

Value* Vectors::oneByOne(Value* mask, llvm::ArrayRef<Lanes> operands, const LaneBody& body) {
  // In memory a vector of conditions would be bits.
  auto stored = [&](llvm::Type* type) { return type->isIntegerTy(1) ? emit_.getInt8Ty() : type; };
  std::vector<Value*> rows;
  auto row = [&](llvm::Type* element) { return scratch(rows.size(), stored(element)); };
  for (const Lanes& operand : operands) {
    llvm::Type* element = operand.uniform() ? nullptr : operand.each->getType()->getScalarType();
    rows.push_back(element ? row(element) : nullptr);
    if (element) emit_.CreateStore(emit_.CreateZExt(spread(operand), of(stored(element))), rows.back());
  }

  Emitter::Variable results;
  // Not in memory: loading a vector that has just been stored in pieces has to wait for those stores.
  const auto truths = emit_.variable(emit_.getIntN(width, 0));
  const auto left = emit_.variable(bits(mask));
  emit_.repeatWhile(
      [&] { return emit_.CreateIsNotNull(emit_.get(left)); },
      [&] {
        Value* lanes = emit_.get(left);
        Value* lane = lowestOf(lanes);
        emit_.set(left, emit_.CreateAnd(lanes, emit_.CreateSub(lanes, emit_.getIntN(width, 1))));
        std::vector<Value*> scalars;
        for (const auto& [operand, from] : llvm::zip(operands, rows)) {
          llvm::Type* type = from ? operand.each->getType()->getScalarType() : nullptr;
          scalars.push_back(
              from ? emit_.CreateTrunc(emit_.CreateLoad(stored(type), emit_.CreateGEP(stored(type), from, lane)), type)
                   : operand.common);
        }
        Value* result = body(lane, scalars);
        if (!result) return;
        results.type = result->getType();
        if (results.type->isIntegerTy(1)) {
          Value* own = emit_.CreateAnd(lanes, emit_.CreateNeg(lanes));
          emit_.set(truths, emit_.CreateSelect(result, emit_.CreateOr(emit_.get(truths), own), emit_.get(truths)));
          return;
        }
        results.address = row(results.type);
        emit_.CreateStore(result, emit_.CreateGEP(results.type, results.address, lane));
      });
  if (!results.type) return nullptr;
  return results.address ? emit_.CreateLoad(of(results.type), results.address)
                         : emit_.CreateBitCast(emit_.get(truths), of(results.type));
}

}  // namespace sunda::codegen
