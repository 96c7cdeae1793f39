// Takes the overflow tests of Math.addExact and its kin out of a short, unrolled loop. A round that begins with values
// far enough from the ends of their type cannot overflow, so one test of those values serves for all of it. If that
// fails, a copy of the loop with its tests takes over where it stands.
#include <algorithm>
#include <cmath>

#include "ir/builder.h"
#include "passes/cloning.h"
#include "passes/passes.h"

namespace sunda::passes {
namespace {

using namespace ir;

int magnitudeBits(const Node* node) { return node->type == Type::Int ? 31 : 63; }

bool testsOverflow(const Node& node) {
  return node.op == Op::AddOverflows || node.op == Op::SubOverflows || node.op == Op::MulOverflows;
}

/// Bounds on absolute values in one round, if those that come into it leave the top `spareBits` unused.
class Magnitudes {
 public:
  Magnitudes(const Loop& loop, int spareBits) : loop_(loop), spareBits_(spareBits) {}

  bool cannotOverflow(const Node& test) {
    const double a = of(test.in[0]);
    const double b = of(test.in[1]);
    return fits(test.in[0], test.op == Op::MulOverflows ? a * b : a + b);
  }

  [[nodiscard]] Node* assumption(Builder& ir) const {
    Node* all = ir.truth(true);
    for (Node* value : incoming_) {
      const uint64_t bound = uint64_t{1} << (magnitudeBits(value) - spareBits_);
      Node* shifted = ir.binary(Op::Add, value, ir.constant(value->type, static_cast<int64_t>(bound)));
      Node* small = ir.test(Op::Below, shifted, ir.constant(value->type, static_cast<int64_t>(2 * bound)));
      all = ir.binary(Op::And, all, small);
    }
    return all;
  }

 private:
  /// The margin covers the rounding of the bounds.
  static bool fits(const Node* like, double bound) { return bound < std::ldexp(0.99, magnitudeBits(like)); }

  double of(Node* node) {
    if (const auto known = known_.find(node); known != known_.end()) return known->second;
    const double bound = find(node);
    return known_[node] = fits(node, bound) ? bound : std::ldexp(1, magnitudeBits(node));
  }

  double find(Node* node) {
    if (node->isConstant()) return std::abs(static_cast<double>(node->value));
    if (node->op == Op::Convert && node->in[0]->type == Type::Int) return std::ldexp(1, magnitudeBits(node->in[0]));
    if (!loop_.contains(node) || (node->op == Op::Phi && node->block == loop_.header)) {
      incoming_.push_back(node);
      return std::ldexp(1, magnitudeBits(node) - spareBits_);
    }
    switch (node->op) {
      case Op::Add:
      case Op::Sub: return of(node->in[0]) + of(node->in[1]);
      case Op::Mul: return of(node->in[0]) * of(node->in[1]);
      case Op::Neg:
      case Op::Abs:
      case Op::Shr:
      case Op::Div: return of(node->in[0]);
      case Op::Rem: return of(node->in[1]);
      case Op::And: return node->in[1]->isConstant() && node->in[1]->value >= 0 ? of(node->in[1]) : HUGE_VAL;
      case Op::Min:
      case Op::Max:
      case Op::Select:
      case Op::Phi: return greatestOperand(*node);
      default: return HUGE_VAL;
    }
  }

  double greatestOperand(const Node& node) {
    double greatest = 0;
    for (Node* operand : node.in) greatest = operand->type == node.type ? std::max(greatest, of(operand)) : greatest;
    return greatest;
  }

  const Loop& loop_;
  const int spareBits_;
  std::vector<Node*> incoming_;
  std::unordered_map<const Node*, double> known_;
};

void leaveUnless(Function& function, const Loop& loop, const Magnitudes& magnitudes) {
  Block* checked = cloneLoop(function, loop);
  const std::vector<Node*> phis = loop.header->phis();
  const std::vector<Node*> copies = checked->successors.front()->phis();
  for (size_t i = 0; i < phis.size(); i++) copies[i]->in.front() = phis[i];

  Block* rest = splitBlock(function, loop.header, phis.size());
  Builder header(function, loop.header);
  loop.header->nodes.pop_back();
  header.append(Op::Branch, Type::Void, {magnitudes.assumption(header)});
  loop.header->successors = {rest};
  loop.header->addSuccessor(checked);
}

}  // namespace

void assumeHeadroom(Function& function, const Loop& loop) {
  std::vector<Node*> tests;
  loop.forEachNode([&](Node& node) {
    if (testsOverflow(node)) tests.push_back(&node);
  });
  if (tests.empty()) return;
  // With less room than this, the copy would do most of the work.
  for (int spareBits = 1; spareBits <= magnitudeBits(tests.front()->in[0]) / 4; spareBits++) {
    Magnitudes magnitudes(loop, spareBits);
    if (!std::ranges::all_of(tests, [&](const Node* test) { return magnitudes.cannotOverflow(*test); })) continue;
    leaveUnless(function, loop, magnitudes);
    for (Node* test : tests) test->replacement = function.pool.constant(Type::Boolean, 0);
    return function.applyReplacements();
  }
}

}  // namespace sunda::passes
