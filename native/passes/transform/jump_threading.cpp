// A method often gives a constant for "none", such as a negative distance for a miss, and its caller tests for that at
// once. The path that gives the constant is led straight to where the test would take it. LLVM does so too, but not for
// a GPU, where the paths might then not meet again; here they meet where they did.
#include <algorithm>
#include <bit>
#include <functional>

#include "ir/control_flow.h"
#include "passes/transform/simplify.h"

namespace sunda::passes {
namespace {

using namespace ir;

/// A way into the block with the test. It may pass through another that has only phis.
struct Path {
  Block* from = nullptr;
  Block* into = nullptr;
  bool holds = false;
};

double numberOf(const Node* constant) {
  return constant->type == Type::Double ? std::bit_cast<double>(constant->value)
                                        : std::bit_cast<float>(static_cast<uint32_t>(constant->value));
}

bool onlyJoins(const Block* block) {
  return block->terminator()->op == Op::Jump && block->phis().size() + 1 == block->nodes.size();
}

std::optional<Path> findPath(const Node* phi, const std::function<bool(double)>& test, int depth) {
  for (size_t i = 0; i < phi->in.size(); i++) {
    const Node* input = phi->in[i];
    Block* from = phi->block->predecessors[i];
    if (input->isConstant() && from->terminator()->op == Op::Jump) return Path{from, phi->block, test(numberOf(input))};
    const bool passesOn = depth > 0 && input->op == Op::Phi && input->block == from && onlyJoins(from);
    if (const auto path = passesOn ? findPath(input, test, depth - 1) : std::nullopt) return path;
  }
  return std::nullopt;
}

std::optional<Path> findPath(const Block* block) {
  const Node* branch = block->terminator();
  if (branch->op != Op::Branch) return std::nullopt;
  const bool negated = branch->in[0]->op == Op::Not;
  const Node* test = negated ? branch->in[0]->in[0] : branch->in[0];
  if (test->op != Op::Less || !isFloating(test->in[0]->type)) return std::nullopt;
  const bool phiFirst = test->in[1]->isConstant();
  const Node* phi = test->in[phiFirst ? 0 : 1];
  const Node* bound = test->in[phiFirst ? 1 : 0];
  if (phi->op != Op::Phi || phi->block != block || !bound->isConstant()) return std::nullopt;
  return findPath(
      phi, [&](double value) { return (phiFirst ? value < numberOf(bound) : numberOf(bound) < value) != negated; }, 1);
}

/// The path would skip `block` and the one before it. Nothing that they compute may be needed where it rejoins.
bool canSkip(Function& function, const ControlFlow& flow, const Block* block, const Path& path) {
  const Block* side = block->successors[path.holds ? 0 : 1];
  const Block* other = block->successors[path.holds ? 1 : 0];
  auto isSkipped = [&](const Block* each) { return each == block || each == path.into; };
  auto isHeader = [&](const Block* each) { return flow.loopOf(each) && flow.loopOf(each)->header == each; };
  bool legal = side->nodes.size() == 1 && onlyJoins(side) && side->predecessors.size() == 1 &&
               other->predecessors.size() == 1 && path.into->predecessors.size() > 1 && !isHeader(block) &&
               !isHeader(path.into) && !isHeader(side->successors.front());
  function.forEachNode([&](Node& user) {
    if (user.block == block && kindOf(user.op) == Kind::Acts) legal = false;
    size_t position = 0;
    user.forEachOperand([&](const Node* operand) {
      const Block* at = user.op == Op::Phi ? user.block->predecessors[position++] : user.block;
      if (isSkipped(operand->block) && !isSkipped(at) && !flow.dominates(other, at)) legal = false;
    });
  });
  return legal;
}

}  // namespace

bool canThreadJump(const Block* block) { return findPath(block).has_value(); }

void threadJumps(Function& function) {
  for (Block* block : std::vector(function.blocks)) {
    const auto path = findPath(block);
    if (!path || !canSkip(function, ControlFlow(function), block, *path)) continue;
    const Block* side = block->successors[path->holds ? 0 : 1];
    Block* join = side->successors.front();
    for (Node* phi : join->phis()) phi->in.push_back(phi->in[join->indexOfPredecessor(side)]);
    path->into->removePredecessor(path->from);
    path->from->successors.clear();
    path->from->addSuccessor(join);
  }
}

}  // namespace sunda::passes
