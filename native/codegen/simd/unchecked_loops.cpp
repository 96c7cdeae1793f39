// The unchecked copy of a loop, by the rule in lanes/unchecked_loops.h. It is entered from the loop's header and
// returns there, so the checked copy runs only an iteration in which some lane leaves, or some buffers are in conflict.
#include "codegen/simd/simd_group.h"

namespace sunda::codegen {

using ir::Node;

/// The iterations in which no active lane gets to its limit. It may be too few, and negative.
Value* SimdGroup::tripsToLimit(const passes::CountedLoop& counted) {
  const Lanes limit = valueOf(counted.limit);
  Value* from = valueOf(counted.counter).common;
  Value* to = limit.uniform() ? limit.common : vectors_.spread(limit);
  if (!limit.uniform()) from = vectors_.splat(from);
  if (counted.down) std::swap(from, to);
  Value* left = emit_.CreateBinaryIntrinsic(llvm::Intrinsic::ssub_sat, to, from);
  if (!limit.uniform())
    left = emit_.CreateIntMinReduce(emit_.CreateSelect(mask(), left, vectors_.splat(emit_.getInt32(INT32_MAX))), true);
  const int64_t step = std::abs(counted.step->value);
  const bool isInclusive = counted.test == passes::CountedLoop::Test::Inclusive;
  Value* rounded =
      emit_.CreateAdd(emit_.CreateSExt(left, emit_.getInt64Ty()), emit_.word(isInclusive ? step : step - 1));
  return emit_.CreateSDiv(rounded, emit_.word(step));
}

void SimdGroup::runUnchecked(size_t header, const lanes::UncheckedLoop& loop) {
  const auto values = values_;
  const auto stops = stops_;
  llvm::BasicBlock* checked = emit_.newBlock();
  auto goOnIfAny = [&](Value* trips) {
    llvm::BasicBlock* some = emit_.newBlock();
    emit_.branch(emit_.CreateICmpSGT(trips, emit_.word(0)), some, checked);
    emit_.SetInsertPoint(some);
    return trips;
  };
  Value* most = goOnIfAny(tripsToLimit(loop.counted));
  for (const Node* node : loop.ahead) compute(*node);
  Value* trips = goOnIfAny(rows_.prepareUnchecked(loop, most, mask()));
  const Emitter::Variable trip = emit_.variable(emit_.word(0));
  rows_.beginUnchecked(loop, trips, mask(), trip);
  emit_.set(trip, emit_.word(-1));

  const ir::Loop& blocks = *schedule_.region().flow->loopOf(step_->block);
  const size_t end = header + blocks.blocks.size();
  for (size_t position = header; position < end; position++) {
    stops_[position].test = emit_.newBlock();
    stops_[position].body = emit_.newBlock();
  }
  emit_.CreateBr(stops_[header].body);
  enter(header);
  emit_.set(trip, emit_.CreateNSWAdd(emit_.get(trip), emit_.word(1)));
  emit_.when(emit_.CreateICmpEQ(emit_.get(trip), trips), Emitter::Odds::Rarely,
             [&] { emit_.CreateBr(stops[header].body); });
  runBlock(header);
  follow(loop.counted.body);
  for (size_t position = header + 1; position < end; position++) {
    enter(position);
    runBlock(position);
    terminate(*step_->block->terminator());
  }
  rows_.endUnchecked();

  values_ = values;
  stops_ = stops;
  step_ = &schedule_.steps()[header];
  loads_.clear();
  emit_.SetInsertPoint(checked);
}

}  // namespace sunda::codegen
