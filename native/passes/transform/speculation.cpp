#include "passes/transform/speculation.h"

#include "passes/transform/cloning.h"

namespace sunda::passes {

using namespace ir;

Speculation::Speculation(Function& function, Block* on, Block* failure, std::function<bool(const Node*)> isAvailable)
    : ir(function, on), failure_(failure), isAvailable_(std::move(isAvailable)), required_(ir.truth(true)) {}

void Speculation::require(Node* condition) {
  if (failure_ || guard_) {
    required_ = ir.binary(Op::And, required_, condition);
  } else {
    makeDecline(*ir.append(Op::Guard, Type::Void, {condition}));
  }
}

void Speculation::check() {
  if (required_->is(1)) return;
  if (guard_) {
    ir.append(ir.function.pool.copy(*guard_))->in = {std::exchange(required_, ir.truth(true))};
    return;
  }
  Block* passed = splitEdge(ir.function, ir.block, ir.block->successors.front());
  ir.block->nodes.pop_back();
  ir.append(Op::Branch, Type::Void, {std::exchange(required_, ir.truth(true))});
  ir.block->addSuccessor(failure_);
  ir.block = passed;
}

void Speculation::makeSafe(const Node& node) {
  auto isZero = [&](Node* value) { return ir.test(Op::Equal, value, ir.constant(value->type, 0)); };
  if ((node.op == Op::Div || node.op == Op::Rem) && !isFloating(node.type)) {
    require(ir.negate(isZero(node.in[1])));
  } else if (node.op == Op::Refine) {
    Node* word = ir.append(Op::ClassWord, Type::Long, {node.holder()});
    Node* fits = node.stamp.nonNull ? ir.truth(false) : isZero(node.holder());
    for (size_t i = 1; i < node.in.size(); i++) fits = ir.binary(Op::Or, fits, ir.test(Op::Equal, word, node.in[i]));
    require(fits);
  } else if (node.op == Op::Load && node.index() && node.type != Type::Reference && node.holder()->op == Op::Argument &&
             !node.holder()->stamp.type) {
    // Memory off the heap has no header to take a length from.
    require(ir.truth(false));
  } else if (node.op == Op::Length || (node.op == Op::Load && !node.nullGivesZero)) {
    require(ir.negate(isZero(node.holder())));
    if (node.op == Op::Load && node.index()) {
      check();
      require(ir.test(Op::Below, node.index(), ir.append(Op::Length, Type::Int, {node.holder()})));
    }
  } else {
    return;
  }
  check();
}

Node* Speculation::hoist(Node* node) {
  if (const auto known = copies.find(node); known != copies.end()) return known->second;
  if (isAvailable_(node)) return node;
  Node* copy = ir.function.pool.copy(*node);
  for (Node*& operand : copy->in) operand = hoist(operand);
  copy->noWrap = false;
  makeSafe(*copy);
  Node* folded = kindOf(copy->op) == Kind::Pure ? ir.fold(*copy) : nullptr;
  return copies[node] = folded ? folded : ir.append(copy);
}

Node* Speculation::evaluate(const Expansion& sum) {
  Node* total = ir.intConstant(0);
  for (const auto& [factors, coefficient] : sum.terms()) {
    Node* term = ir.intConstant(coefficient);
    for (const Node* factor : factors) {
      Node* value = hoist(const_cast<Node*>(factor));
      term = ir.binary(Op::Mul, term, ir.convert(value, Type::Int));
    }
    total = ir.binary(Op::Add, total, term);
  }
  return total;
}

void makeDecline(Node& node) {
  static const auto kExit = std::make_shared<const Exit>(Exit{.reason = Reason::Throw});
  static const auto kState = std::make_shared<const State>();
  if (node.receiver()) node.in.pop_back();
  node.live.clear();
  node.exit = kExit;
  node.state = kState;
}

}  // namespace sunda::passes
