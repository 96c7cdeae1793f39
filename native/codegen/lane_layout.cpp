#include "codegen/lane_layout.h"

#include <bit>

#include "kernel/launch.h"

namespace sunda::codegen {

LaneLayout::LaneLayout(Emitter& emit, const KernelInfo& info, llvm::ArrayRef<Value*> block)
    : emit_(emit),
      info_(info),
      block_(block),
      across_(tilesAcross(emit.target.groupThreads)),
      first_(block[offsetof(LaunchHeader, first) / sizeof(uint64_t)]),
      end_(block[offsetof(LaunchHeader, end) / sizeof(uint64_t)]),
      laneShift_(block[offsetof(LaunchHeader, laneShift) / sizeof(uint64_t)]),
      lanes_(emit.CreateShl(emit.word(1), laneShift_)),
      firstRow_(first_),
      rowEnd_(end_) {
  if (!info.spread->offset) return;
  auto narrow = [&](Value* value) { return emit.CreateTrunc(value, emit.getInt32Ty()); };
  // Without tiles, the rows may have any width.
  Value* width =
      emit.CreateBinaryIntrinsic(llvm::Intrinsic::umax, narrow(evaluate(*info.spread->iterations)), emit.getInt32(1));
  auto rowOf = [&](Value* item) {
    return emit.CreateZExt(emit.CreateUDiv(narrow(emit.CreateAdd(item, evaluate(*info.spread->offset))), width),
                           emit.getInt64Ty());
  };
  firstRow_ = rowOf(first_);
  rowEnd_ = emit.CreateAdd(rowOf(emit.CreateSub(end_, emit.word(1))), emit.word(1));
}

Value* LaneLayout::evaluate(const Polynomial& polynomial) {
  Value* sum = emit_.word(0);
  for (const Polynomial::Term& term : polynomial.terms) {
    Value* product = emit_.word(term.coefficient);
    for (const uint32_t argument : term.arguments)
      product = emit_.CreateMul(product, block_.take_back(info_.slots)[info_.arguments.at(argument).slot]);
    sum = emit_.CreateAdd(sum, product);
  }
  return sum;
}

Value* LaneLayout::lowBits(Value* value, Value* count) {
  return emit_.CreateAnd(value, emit_.CreateNot(emit_.CreateShl(emit_.word(-1), count)));
}

/// Renumbers the batches of each full stretch of eight items so that a group of 32 takes four lanes of each. It then
/// reads from twelve rows at a time instead of 33.
Value* LaneLayout::untile(Value* batch) {
  constexpr uint64_t kLaneBits = 2;
  constexpr uint64_t kItemBits = 3;
  Value* stretchBits = emit_.CreateAdd(laneShift_, emit_.word(kItemBits));
  Value* within = lowBits(batch, stretchBits);
  Value* item = lowBits(emit_.CreateLShr(within, kLaneBits), emit_.word(kItemBits));
  Value* lane = emit_.CreateOr(emit_.CreateShl(emit_.CreateLShr(within, kLaneBits + kItemBits), kLaneBits),
                               lowBits(within, emit_.word(kLaneBits)));
  Value* tiled =
      emit_.CreateAdd(emit_.CreateSub(batch, within), emit_.CreateOr(emit_.CreateShl(item, laneShift_), lane));
  Value* full = emit_.CreateICmpULT(emit_.CreateLShr(batch, stretchBits),
                                    emit_.CreateLShr(emit_.CreateSub(end_, first_), kItemBits));
  return emit_.CreateSelect(emit_.CreateAnd(full, emit_.CreateICmpUGE(laneShift_, emit_.word(kLaneBits))), tiled,
                            batch);
}

LaneLayout::Point LaneLayout::pointOfBatch(Value* batch) {
  Value* position = emit_.CreateMul(batch, block_[offsetof(LaunchHeader, batchItems) / sizeof(uint64_t)]);
  if (info_.spread->tiled) position = untile(position);
  return {emit_.CreateAdd(first_, emit_.CreateLShr(position, laneShift_)), lowBits(position, laneShift_),
          emit_.getTrue()};
}

/// Neighbouring threads take neighbouring columns, so a tile's own lie `across_` apart.
LaneLayout::Corner LaneLayout::cornerOfBatch(Value* batch) {
  const uint64_t threads = emit_.target.groupThreads;
  const uint64_t columnBits = std::countr_zero(across_ * kTileSide);
  Value* group = emit_.CreateUDiv(batch, emit_.word(threads));
  Value* thread = emit_.CreateURem(batch, emit_.word(threads));
  Value* groupBits = emit_.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, laneShift_, emit_.word(columnBits));
  Value* down = emit_.CreateAdd(emit_.CreateMul(emit_.CreateLShr(group, groupBits), emit_.word(threads / across_)),
                                emit_.CreateUDiv(thread, emit_.word(across_)));
  return {emit_.CreateAdd(firstRow_, emit_.CreateMul(down, emit_.word(kTileSide))),
          emit_.CreateAdd(emit_.CreateShl(lowBits(group, groupBits), columnBits),
                          emit_.CreateURem(thread, emit_.word(across_)))};
}

std::vector<Value*> LaneLayout::tileParameters(const Corner& corner) {
  std::vector<Value*> parameters;
  for (uint64_t i = 0; i < kTileSide; i++) parameters.push_back(emit_.CreateAdd(corner.row, emit_.word(i)));
  for (uint64_t i = 0; i < kTileSide; i++) parameters.push_back(emit_.getInt32(i * across_));
  parameters.insert(parameters.end(), {emit_.CreateTrunc(corner.column, emit_.getInt32Ty()), emit_.getInt32(across_),
                                       rowEnd_, first_, end_});
  return parameters;
}

LaneLayout::Point LaneLayout::pointOfTile(const Corner& corner, Value* number) {
  Value* row = emit_.CreateAdd(corner.row, emit_.CreateUDiv(number, emit_.word(kTileSide)));
  Value* column = emit_.CreateAdd(
      corner.column, emit_.CreateMul(emit_.CreateURem(number, emit_.word(kTileSide)), emit_.word(across_)));
  if (!info_.spread->offset) return {row, column, hasRow(row)};
  Value* width = evaluate(*info_.spread->iterations);
  Value* item = emit_.CreateSub(emit_.CreateAdd(emit_.CreateMul(row, width), column), evaluate(*info_.spread->offset));
  Value* inSlice = emit_.CreateAnd(emit_.CreateICmpSGE(item, first_), emit_.CreateICmpSLT(item, end_));
  return {item, column, emit_.CreateAnd(inSlice, emit_.CreateICmpSLT(column, width))};
}

}  // namespace sunda::codegen
