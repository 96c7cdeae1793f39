// The control flow of a SimdGroup: masks, phis and exits.
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>

#include "codegen/simd/simd_group.h"

namespace sunda::codegen {

using ir::Block;
using ir::Node;
using ir::Op;
using Odds = Emitter::Odds;

SimdGroup::SimdGroup(const Tools& tools, const SimdGroupKernel& kernel, const lanes::Schedule& schedule, uint32_t width)
    : emit_(tools.emit),
      state_(tools.state),
      nodes_(tools.nodes),
      kernel_(kernel),
      schedule_(schedule),
      vectors_(emit_, width),
      accesses_(emit_, vectors_, nodes_.objects()),
      rows_(emit_, vectors_, nodes_.objects(), kernel.program, schedule,
            [this](const Node* node) { return valueOf(node); }) {}

void SimdGroup::declare() {
  auto uninitialised = [&](llvm::Type* type) { return Emitter::Variable{type, emit_.stackSlot(type)}; };
  for (const auto& step : schedule_.steps()) {
    stops_.push_back({emit_.newBlock(), emit_.newBlock(), uninitialised(vectors_.of(emit_.getInt1Ty()))});
    for (const Node* phi : step.block->phis()) {
      llvm::Type* type = emit_.typeOf(phi->type);
      phis_[phi] = uninitialised(schedule_.varies(phi) ? vectors_.of(type) : type);
    }
  }
  for (const ir::Loop& loop : schedule_.region().flow->loops()) {
    auto unchecked = lanes::findUncheckedLoop(schedule_, rows_.rows(), loop);
    const bool diverges = !unchecked && loop.children.empty() && schedule_.region().contains(loop.header) &&
                          schedule_.diverges(loop.header);
    if (unchecked) uncheckedLoops_.emplace(loop.header, std::move(*unchecked));
    const auto counted = diverges ? passes::findCounter(*schedule_.region().flow, loop) : std::nullopt;
    if (counted && passes::countsByOne(loop, *counted) && counted->testBlock == loop.header &&
        counted->test != passes::CountedLoop::Test::Inclusive && !schedule_.varies(counted->counter)) {
      nextLimits_.try_emplace(loop.header, *counted, uninitialised(emit_.getInt32Ty()));
    }
    for (const Node* node : schedule_.carriedOutOf(&loop))
      carried_[{&loop, node}] = uninitialised(vectors_.of(emit_.typeOf(node->type)));
  }
  end_ = emit_.newBlock();
  abandoned_ = emit_.newBlock();
}

Value* SimdGroup::run(Value* lanes) {
  declare();
  mask_ = emit_.variable(lanes);
  alive_ = emit_.variable(lanes);
  taken_ = emit_.variable(emit_.word(vectors_.width));
  emit_.set(stops_.front().lanes, lanes);
  emit_.CreateBr(stops_.front().body);
  for (size_t position = 0; position < stops_.size(); position++) {
    enter(position);
    if (schedule_.region().endsAt(step_->block)) {
      finishPrefix();
      goOn(step_->waiting);
      continue;
    }
    if (const auto found = uncheckedLoops_.find(step_->block); found != uncheckedLoops_.end())
      runUnchecked(position, found->second);
    runBlock(position);
    terminate(*step_->block->terminator());
  }
  emit_.SetInsertPoint(end_);
  return emit_.get(alive_);
}

void SimdGroup::compute(const Node& node) {
  std::vector<Lanes> in;
  for (const Node* operand : node.in) in.push_back(valueOf(operand));
  const Lanes value = lower(node, in);
  values_[&node] = value;
}

void SimdGroup::runBlock(size_t position) {
  partners_.clear();
  for (const Node* node : step_->block->nodes) {
    if (node->op != Op::Phi && (node != step_->block->terminator() || node->op == Op::Return)) compute(*node);
  }
  stops_[position].finished = mask();
  stops_[position].loads = loads_;
}

void SimdGroup::enter(size_t position) {
  step_ = &schedule_.steps()[position];
  const Stop& stop = stops_[position];
  emit_.SetInsertPoint(stop.test);
  bool occupied = false;
  if (step_->rejoins) {
    // Not what the ways' masks add up to: LLVM could not tell that it is the same, and would carry it round loops.
    const size_t start = schedule_.positionOf(step_->rejoins);
    const bool fewer = step_->exitsOnTheWay;
    emit_.set(stop.lanes, fewer ? vectors_.where(stops_[start].finished, emit_.get(alive_)) : stops_[start].finished);
    occupied = !fewer && !schedule_.steps()[start].untested;
  }
  if (!occupied && !step_->untested) {
    emit_.when(emit_.CreateNot(vectors_.any(emit_.get(stop.lanes))), Odds::Even, [&] { goOn(step_->waiting); });
  }
  emit_.CreateBr(stop.body);

  emit_.SetInsertPoint(stop.body);
  emit_.set(mask_, emit_.get(stop.lanes));
  loads_.clear();
  if (const auto& before = step_->block->predecessors; position > 0 && before.size() == 1) {
    const ir::ControlFlow& flow = *schedule_.region().flow;
    if (flow.loopOf(before.front()) == flow.loopOf(step_->block))
      loads_ = stops_[schedule_.positionOf(before.front())].loads;
  }
  accesses_.compact = schedule_.isSeldomRun(step_->block);
  if (position == 0) return;
  for (const Node* phi : step_->block->phis()) {
    Value* value = emit_.get(phis_.at(phi));
    values_[phi] = schedule_.varies(phi) ? varying(value) : Lanes{value};
  }
}

Lanes SimdGroup::valueAt(const Node* node, const Block* use) {
  if (!schedule_.region().contains(node->block)) return outside(*node);
  const ir::Loop* left = schedule_.loopLeft(node, use);
  return left ? varying(emit_.get(carried_.at({left, node}))) : values_.at(node);
}

/// Goes to the first of the blocks, at which there certainly are lanes if it is `occupied`.
llvm::Instruction* SimdGroup::goOn(Positions waiting, const Block* occupied) {
  rows_.leave(step_->block, waiting.empty() ? nullptr : schedule_.steps()[*waiting.begin()].block);
  if (waiting.empty()) return emit_.CreateBr(end_);
  const size_t next = *waiting.begin();
  const auto& step = schedule_.steps()[next];
  for (const size_t other : step.waiting) {
    if (waiting.contains(other)) continue;
    emit_.set(stops_[other].lanes, vectors_.noLanes());
    // Or their last values would stay alive from the previous iteration.
    for (const Node* phi : schedule_.steps()[other].block->phis())
      emit_.set(phis_.at(phi), llvm::Constant::getNullValue(phis_.at(phi).type));
  }
  return emit_.CreateBr(step.block == occupied && !step.rejoins ? stops_[next].body : stops_[next].test);
}

/// Keeps the values that lanes take out of loops, and starts afresh for a loop that they enter.
void SimdGroup::carryOut(const Block* target, Value* lanes) {
  const ir::ControlFlow& flow = *schedule_.region().flow;
  const Block* block = step_->block;
  for (const ir::Loop* loop = flow.loopOf(block); loop && !loop->contains(target); loop = loop->parent) {
    for (const Node* node : schedule_.carriedOutOf(loop)) {
      if (!flow.dominates(node->block, block)) continue;
      const Emitter::Variable& kept = carried_.at({loop, node});
      emit_.set(kept, emit_.CreateSelect(mask(), vectors_.spread(valueOf(node)), emit_.get(kept)));
    }
  }
  const ir::Loop* entered = flow.loopOf(target);
  if (!entered || entered->contains(block)) return;
  rows_.enter(*entered, lanes);
  if (const auto found = nextLimits_.find(target); found != nextLimits_.end())
    emit_.set(found->second.second, valueOf(found->second.first.start()).common);
  for (const Node* node : schedule_.carriedOutOf(entered))
    emit_.set(carried_.at({entered, node}), vectors_.zeros(emit_.typeOf(node->type)));
}

/// Values are set for all active lanes, which need not wait for the branch's condition. Those that go another way set
/// theirs again if they get here later.
void SimdGroup::arrive(const Block* target, Value* lanes, Positions& waiting) {
  const size_t position = schedule_.positionOf(target);
  const bool joins = !waiting.insert(position).second;
  const Emitter::Variable& there = stops_[position].lanes;
  emit_.set(there, joins ? emit_.CreateOr(emit_.get(there), lanes) : lanes);
  for (const Node* phi : target->phis()) {
    const Lanes incoming = valueOf(phi->in[target->indexOfPredecessor(step_->block)]);
    const Emitter::Variable& variable = phis_.at(phi);
    Value* value = schedule_.varies(phi) ? vectors_.spread(incoming) : incoming.common;
    emit_.set(variable,
              joins && schedule_.varies(phi) ? emit_.CreateSelect(mask(), value, emit_.get(variable)) : value);
  }
  carryOut(target, lanes);
}

/// One for each successor.
std::vector<Lanes> SimdGroup::conditionsOf(const Node& terminator) {
  if (terminator.op == Op::Jump) return {{emit_.getTrue()}};
  const Lanes operand = valueOf(terminator.in[0]);
  Value* value = operand.uniform() ? operand.common : vectors_.spread(operand);
  std::vector<Value*> conditions;
  if (terminator.op == Op::Branch) conditions.push_back(value);
  for (const Node* key : llvm::drop_begin(terminator.in))
    conditions.push_back(emit_.CreateICmpEQ(value, llvm::ConstantInt::getSigned(value->getType(), key->value)));
  conditions.push_back(conditions.empty() ? llvm::ConstantInt::getTrue(shapedLike(value, emit_.getInt1Ty()))
                                          : emit_.CreateNot(emit_.CreateOr(conditions)));
  std::vector<Lanes> result;
  result.reserve(conditions.size());
  for (Value* condition : conditions) result.push_back(operand.uniform() ? Lanes{condition} : varying(condition));
  return result;
}

/// With all active lanes.
void SimdGroup::follow(const Block* target) {
  Positions waiting = step_->waiting;
  arrive(target, mask(), waiting);
  llvm::Instruction* jump = goOn(waiting, step_->untested ? nullptr : target);
  if (step_->block->terminator()->unroll == Node::kCompletely) emit_.adviseLoop(jump, "llvm.loop.unroll.full");
}

/// Until the nearest of the lanes' limits, a scalar test will do.
void SimdGroup::skipTestOfLimit() {
  const auto found = nextLimits_.find(step_->block);
  if (found == nextLimits_.end()) return;
  const auto& [counted, next] = found->second;
  Value* counter = valueOf(counted.counter).common;
  llvm::BasicBlock* stays = emit_.newBlock();
  llvm::BasicBlock* tests = emit_.newBlock();
  emit_.branch(emit_.CreateICmpEQ(counter, emit_.get(next)), tests, stays, Odds::Rarely);
  emit_.SetInsertPoint(stays);
  follow(counted.body);
  emit_.SetInsertPoint(tests);
  Value* limits = vectors_.spread(valueOf(counted.limit));
  Value* counters = vectors_.splat(counter);
  Value* staying = counted.test == passes::CountedLoop::Test::Exclusive ? emit_.CreateICmpSLT(counters, limits)
                                                                        : emit_.CreateICmpNE(counters, limits);
  Value* trips = emit_.CreateSelect(vectors_.where(mask(), staying), emit_.CreateSub(limits, counters),
                                    llvm::Constant::getAllOnesValue(limits->getType()));
  emit_.set(next, emit_.CreateAdd(counter, emit_.CreateIntMinReduce(trips)));
}

void SimdGroup::terminate(const Node& node) {
  if (node.op == Op::Exit) exitIf({emit_.getTrue()}, node);
  skipTestOfLimit();
  const Block* block = step_->block;
  const std::vector<const Block*> targets = schedule_.targetsOf(block);
  const std::vector<Lanes> conditions = block->successors.empty() ? std::vector<Lanes>{} : conditionsOf(node);
  std::vector<Lanes> taken;
  for (const auto& [next, condition] : llvm::zip(block->successors, conditions)) {
    if (!schedule_.region().contains(next) && block != limitTest_) exitIf(condition, node);
    if (llvm::is_contained(targets, next)) taken.push_back(condition);
  }
  if (targets.empty() || schedule_.diverges(block)) {
    Positions waiting = step_->waiting;
    for (const auto& [target, condition] : llvm::zip(targets, taken))
      arrive(target, vectors_.where(mask(), vectors_.spread(condition)), waiting);
    goOn(waiting);
    return;
  }
  for (size_t i = 0; i + 1 < targets.size(); i++) emit_.when(taken[i].common, Odds::Even, [&] { follow(targets[i]); });
  follow(targets.back());
}

void SimdGroup::exitIf(const Lanes& condition, const Node& exit) {
  Value* leaving = condition.uniform() ? mask() : vectors_.where(mask(), condition.each);
  emit_.when(condition.uniform() ? condition.common : vectors_.any(leaving), Odds::Rarely, [&] {
    if (schedule_.abandons(&exit)) {
      emit_.CreateBr(abandoned_);
      return;
    }
    record(exit, leaving);
    emit_.set(alive_, vectors_.without(emit_.get(alive_), leaving));
    if (condition.uniform()) {
      goOn(step_->waiting);
      return;
    }
    emit_.set(mask_, vectors_.without(mask(), leaving));
    emit_.when(emit_.CreateNot(vectors_.any(mask())), Odds::Even, [&] { goOn(step_->waiting); });
  });
}

void SimdGroup::keepApart(const std::multimap<const Node*, const Node*>& apart, const Node& node,
                          const Lanes& objects) {
  for (const auto& [access, object] : llvm::make_range(apart.equal_range(&node))) {
    Value* other = outside(*object).common;
    exitIf(objects.uniform() ? Lanes{emit_.CreateICmpEQ(objects.common, other)}
                             : varying(emit_.CreateICmpEQ(objects.each, vectors_.splat(other))),
           node);
  }
}

Value* SimdGroup::endOf(const passes::CountedLoop& counted) {
  const bool inclusive = counted.test == passes::CountedLoop::Test::Inclusive;
  return emit_.CreateAdd(emit_.toWord(outside(*counted.limit).common), emit_.word(inclusive ? 1 : 0));
}

void SimdGroup::keepOnly(Value* count) {
  emit_.set(taken_, count);
  Value* lanes = vectors_.firstLanes(count, 1);
  emit_.set(mask_, vectors_.where(mask(), lanes));
  emit_.set(alive_, vectors_.where(emit_.get(alive_), lanes));
}

void SimdGroup::guard(const Lanes& condition, const Node& node) {
  if (condition.uniform()) return exitIf({emit_.CreateNot(condition.common)}, node);
  auto test = [&] { exitIf(varying(emit_.CreateNot(condition.each)), node); };
  if (!condition.strided) return test();
  emit_.when(emit_.CreateNot(emit_.CreateAnd(condition.strided->holds, condition.strided->first)), Odds::Rarely, test);
}

void restoreDominance(llvm::Function& function) {
  const llvm::DominatorTree tree(function);
  std::vector<llvm::Instruction*> strays;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (!llvm::all_of(instruction.uses(), [&](const llvm::Use& use) { return tree.dominates(&instruction, use); }))
      strays.push_back(&instruction);
  }
  for (llvm::Instruction* instruction : strays) llvm::DemoteRegToStack(*instruction);
}

}  // namespace sunda::codegen
