// Takes guards and loads out of loops. One test ahead of a loop nest shows that none of them can fail; if it does not
// hold, a copy of the loop runs with all its guards. So the test may be as bold as is useful, and is
// legal wherever the loads that it makes early are of memory that the loop does not write. See also loop_tests.h.
#include <algorithm>
#include <ranges>

#include "passes/loop/loop_passes.h"
#include "passes/loop/loop_tests.h"
#include "passes/loop/ranges.h"
#include "passes/transform/cloning.h"
#include "passes/transform/simplify.h"

namespace sunda::passes {
namespace {

using namespace ir;

/// A loop over a row that was this short in every sample is compiled for that length. So is one over any row,
/// where a wrong guess is learnt from: all vector lanes then leave it together.
constexpr int32_t kShortRow = 24;
constexpr size_t kLargestFunction = 5000;
constexpr size_t kMostConditional = 200;

class LoopVersioning {
 public:
  LoopVersioning(const Program& program, Function& function, const ControlFlow& flow, const Loop& loop)
      : function_(function),
        flow_(flow),
        loop_(loop),
        invariants_(loop),
        ranges_(flow, loop, invariants_),
        exits_(mayExit(program)),
        longestRow_(exits_ && !program.callsDiffer ? INT32_MAX : kShortRow) {
    std::vector<Node*> conditional;
    const auto take = [&](Node* node) { (node->op == Op::Guard ? guards_ : loads_).push_back(node); };
    loop.forEachNode([&](Node& node) {
      const bool isInvariantRead = kindOf(node.op) == Kind::Reads && invariants_.contains(&node);
      if (!isInvariantRead && (node.op != Op::Guard || !canProve(node.in[0], node.block))) return;
      // What only some iterations do may well be invalid for the others.
      const Loop& inner = *flow.loopOf(node.block);
      if (isBehindRangeTest(inner)) return;
      const Block* block = node.block;
      while (dependsOnReals(block)) block = block->predecessors.front();
      const Block* test = seldomSkips(inner, block);
      flow.dominates(test ? test : block, inner.latch()) ? take(&node) : conditional.push_back(&node);
    });
    for (Node* node : conditional) {
      if (conditional.size() <= kMostConditional && isOnEveryWay(*node, conditional)) take(node);
    }
  }

  [[nodiscard]] bool pays() const { return !guards_.empty(); }

  /// Gives the header of the copy, if it makes one. A tile has none, and no registers to spare.
  Block* run() {
    const bool isTile = function_.role == Function::Role::Tile;
    Block* slow = isTile || exits_ ? nullptr : cloneLoop(function_, loop_);
    Block* before = splitEdge(function_, loop_.preheader(), loop_.header);
    const auto isAvailable = [&](const Node* node) { return !loop_.contains(node); };
    Speculation ahead = exits_ ? Speculation(function_, before, *guardAtEntry(function_, loop_, before), isAvailable)
                               : Speculation(function_, before, slow, isAvailable);
    if (!isTile) fixRows(ahead);
    for (Node* load : loads_) ahead.hoist(load);
    for (Node* guard : guards_) prove(ahead, std::exchange(guard->in[0], ahead.ir.truth(true)), true);
    ahead.check();
    if (!isTile) keepRowsInRegisters(ahead);
    for (const auto& [original, copy] : ahead.copies) {
      if (loop_.contains(original)) original->replacement = copy;
    }
    function_.applyReplacements();
    return slow ? slow->successors.front() : nullptr;
  }

 private:
  /// As in a convolution, whose `if (x < 0 || x >= width) continue` skips a loop that would index outside its arrays.
  [[nodiscard]] bool isBehindRangeTest(const Loop& inner) const {
    for (const Block* block = inner.header; block != loop_.header; block = flow_.dominatorOf(block)) {
      const Block* before = block->predecessors.front();
      if (block->predecessors.size() > 1 || before->terminator()->op != Op::Branch) continue;
      const Node* test = before->terminator()->in[0];
      while (test->op == Op::Not) test = test->in[0];
      const auto staysInLoop = [&](const Block* next) { return flow_.loopOf(before)->contains(next); };
      if (test->op == Op::Less && test->in[0]->type == Type::Int &&
          std::ranges::all_of(before->successors, staysInLoop))
        return true;
    }
    return false;
  }

  /// Whether each way through an iteration has this guard or load, or its like among the `others`, as where both sides
  /// of a branch store into one row.
  [[nodiscard]] bool isOnEveryWay(const Node& node, const std::vector<Node*>& others) const {
    const Loop& inner = *flow_.loopOf(node.block);
    const auto valueOf = [](const Node* each) { return each->op == Op::Guard ? each->in[0] : each; };
    std::unordered_set<const Block*> passed;
    for (const Node* other : others) {
      if (other->op == node.op && isSameValue(valueOf(other), valueOf(&node), invariants_)) passed.insert(other->block);
    }
    if (passed.size() < 2) return false;
    for (std::vector<const Block*> pending{inner.header}; !pending.empty();) {
      const Block* block = pending.back();
      pending.pop_back();
      if (!inner.contains(block) || !passed.insert(block).second) continue;
      if (block == inner.latch()) return false;
      pending.insert(pending.end(), block->successors.begin(), block->successors.end());
    }
    return true;
  }

  [[nodiscard]] bool mayExit(const Program& program) const {
    // A loop that stops early may well have a limit beyond its arrays.
    const bool runsToLimits =
        std::ranges::all_of(ranges_.counters | std::views::values, [&](const CountedLoop& counted) {
          return counted.limit->op == Op::Length || runsToItsLimit(*flow_.loopOf(counted.counter->block), counted);
        });
    return runsToLimits && mayExitAtTest(program, function_, loop_);
  }

  [[nodiscard]] bool canProve(const Node* condition, const Block* at, bool holds = true) const {
    if (invariants_.contains(condition)) return true;
    if (condition->op == Op::Not) return canProve(condition->in[0], at, !holds);
    if (condition->op == (holds ? Op::And : Op::Or))
      return canProve(condition->in[0], at, holds) && canProve(condition->in[1], at, holds);
    if (condition->op != Op::Less && (condition->op != Op::Below || !holds)) return false;
    // The ranges of two values that move together overlap, however far apart the values stay.
    return (invariants_.contains(condition->in[0]) || invariants_.contains(condition->in[1])) &&
           ranges_.has(condition->in[0], at) && ranges_.has(condition->in[1], at);
  }

  void prove(Speculation& ahead, Node* condition, bool holds) {
    Builder& ir = ahead.ir;
    if (invariants_.contains(condition)) {
      Node* value = ahead.hoist(condition);
      ahead.require(holds ? value : ir.negate(value));
    } else if (condition->op == Op::Less || condition->op == Op::Below) {
      const Ranges::Range a = ranges_.of(ahead, condition->in[0]);
      const Ranges::Range b = ranges_.of(ahead, condition->in[1]);
      ahead.require(holds ? ir.test(Op::Less, a.high, b.low) : ir.atMost(b.high, a.low));
      if (condition->op == Op::Below) ahead.require(ir.atMost(ir.longConstant(0), a.low));
    } else {
      for (Node* operand : condition->in) prove(ahead, operand, holds != (condition->op == Op::Not));
    }
  }

  void fixRows(Speculation& ahead) {
    for (auto& [counter, counted] : ranges_.counters) {
      Node* length = counted.limit;
      if (length->op != Op::Length || length->likely < 1 || length->likely > longestRow_ ||
          !invariants_.contains(length) || !loop_.contains(counted.comparison)) {
        continue;
      }
      counted.limit = ahead.ir.intConstant(length->likely);
      ahead.require(ahead.ir.test(Op::Equal, ahead.hoist(length), counted.limit));
      std::ranges::replace(counted.comparison->in, length, counted.limit);
    }
  }

  /// A short row that an inner loop reads again in each iteration of this one is read once. The inner loop is then
  /// unrolled, which makes each choice among the row's values a constant one.
  void keepRowsInRegisters(Speculation& ahead) {
    int64_t room = 2 * int64_t{kShortRow};
    loop_.forEachNode([&](Node& node) {
      const auto found =
          node.op == Op::Load && node.index() ? ranges_.counters.find(node.index()) : ranges_.counters.end();
      if (found == ranges_.counters.end() || !invariants_.contains(node.holder()) || !invariants_.isUnchanged(node))
        return;
      const CountedLoop& counted = found->second;
      const Loop* inner = flow_.loopOf(counted.counter->block);
      const int64_t length = counted.limit->isConstant() ? counted.limit->value : 0;
      if (inner == &loop_ || !inner->children.empty() || !counted.start()->is(0) || !counted.step->is(1) ||
          counted.down || counted.test != CountedLoop::Test::Exclusive || length < 1 ||
          length > std::min<int64_t>(room, kShortRow) || !flow_.dominates(counted.body, node.block) ||
          !flow_.dominates(node.block, inner->latch())) {
        return;
      }
      room -= length;
      rows_.emplace_back(&node, length);
      inner->latch()->terminator()->unroll = Node::kCompletely;
    });
    for (const auto& [load, length] : rows_) load->replacement = chooseFromRow(ahead, *load, length);
  }

  Node* chooseFromRow(Speculation& ahead, Node& load, int64_t length) {
    Block scratch;
    Builder here(function_, &scratch);
    Node* chosen = nullptr;
    // The last element first: its bounds check covers the others.
    for (int64_t i = length - 1; i >= 0; i--) {
      Node* element = function_.pool.copy(load);
      element->in = {ahead.hoist(load.holder()), here.intConstant(i)};
      Node* value = chosen ? ahead.ir.append(element) : ahead.hoist(element);
      chosen = chosen ? here.select(here.test(Op::Equal, load.index(), here.intConstant(i)), value, chosen) : value;
    }
    insertBefore(&load, scratch);
    return chosen;
  }

  Function& function_;
  const ControlFlow& flow_;
  const Loop& loop_;
  const Invariants invariants_;
  Ranges ranges_;
  const bool exits_;
  const int32_t longestRow_;  ///< Whose length is taken from the samples.
  std::vector<Node*> guards_;
  std::vector<Node*> loads_;
  std::vector<std::pair<Node*, int64_t>> rows_;
};

/// A round has no counter to reason about, and is too large to copy.
bool hasGroupOperations(const Loop& loop) {
  bool found = false;
  loop.forEachNode([&](const Node& node) {
    found = found || node.op == Op::Ballot || node.op == Op::Shuffle || node.op == Op::Barrier;
  });
  return found;
}

size_t sizeOf(const Function& function) {
  size_t size = 0;
  for (const Block* block : function.blocks) size += block->nodes.size();
  return size;
}

}  // namespace

void versionLoops(const Program& program, Function& function) {
  std::unordered_set<const Block*> done;
  for (bool changed = true; changed && sizeOf(function) < kLargestFunction;) {
    changed = false;
    const ControlFlow flow(function);
    for (const Loop& loop : flow.loops()) {
      // In a copy, only the innermost loops get a second, more modest try.
      if (!done.insert(loop.header).second || (isCold(loop) && !loop.children.empty()) || hasGroupOperations(loop))
        continue;
      LoopVersioning versioning(program, function, flow, loop);
      if (!versioning.pays()) continue;
      if (Block* copy = versioning.run()) {
        copy->cold = true;
        done.insert(copy);
      }
      changed = true;
      break;
    }
    if (changed) simplify(program, function);
  }
}

void versionLoops(Program& program) {
  for (const auto& function : program.functions) {
    if (function->role != Function::Role::Tile) versionLoops(program, *function);
  }
}

}  // namespace sunda::passes
