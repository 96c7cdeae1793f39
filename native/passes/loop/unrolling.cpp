// A GPU's thread issues in order, so it needs independent work within reach. LLVM leaves two kinds of loop too short
// for that: those with exact divisions or roots, whose chains are long, and a tile's, which has few threads beside it.
// Unrolling helps only if the body is one block, so work that one iteration skips is done anyway, and its result
// ignored.
#include <algorithm>
#include <bit>

#include "passes/analysis/loops.h"
#include "passes/loop/loop_passes.h"
#include "passes/transform/simplify.h"

namespace sunda::passes {
namespace {

using namespace ir;

/// The nodes of an unrolled loop, with those on doubles counted twice for their registers.
constexpr size_t kChainBudget = 320;
constexpr size_t kTileBudget = 640;
constexpr size_t kMostCopies = 8;

/// A load or a division that has no guard left has been proved safe for every iteration.
bool canRunAnyway(const Block* side) {
  return side->predecessors.size() == 1 && side->terminator()->op == Op::Jump &&
         std::all_of(side->nodes.begin(), side->nodes.end() - 1, [](const Node* node) {
           return kindOf(node->op) == Kind::Pure || (node->op == Op::Load && !node->isVolatile);
         });
}

void advise(const Function& function, const Loop& loop) {
  size_t size = 0;
  size_t branches = 0;
  bool hasChains = false;
  loop.forEachNode([&](const Node& node) {
    size += node.type == Type::Double ? 2 : 1;
    branches += node.exit || node.op == Op::Branch || node.op == Op::Switch ? 1 : 0;
    hasChains = hasChains || (isFloating(node.type) && (node.op == Op::Div || node.op == Op::Sqrt));
  });
  const bool isTile = function.role == Function::Role::Tile;
  uint8_t& unroll = loop.latch()->terminator()->unroll;
  if (branches > 1 || unroll != 0 || (!isTile && !hasChains)) return;
  const size_t copies = std::bit_floor(std::min((isTile ? kTileBudget : kChainBudget) / size, kMostCopies));
  if (copies > 1) unroll = copies;
}

}  // namespace

void dropRareSkips(Function& function) {
  std::vector<Block*> tests;
  for (const ControlFlow flow(function); const Loop& loop : flow.loops()) {
    for (const Block* block : loop.blocks) {
      Block* test = loop.children.empty() && !isCold(loop) ? seldomSkips(loop, block) : nullptr;
      if (!test) continue;
      const Block* skip = test->successors[test->successors[0] == block ? 1 : 0];
      if (canRunAnyway(block) && skip->nodes.size() == 1 && canRunAnyway(skip) && skip->successors == block->successors)
        tests.push_back(test);
    }
  }
  for (Block* test : tests) makeSelects(function, test);
  function.sortBlocks();
}

void adviseUnrolling(Function& function) {
  for (const ControlFlow flow(function); const Loop& loop : flow.loops()) {
    if (loop.children.empty() && !isCold(loop)) advise(function, loop);
  }
}

}  // namespace sunda::passes
