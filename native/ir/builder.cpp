#include "ir/builder.h"

#include <algorithm>
#include <bit>

namespace sunda::ir {
namespace {

int64_t narrowed(int64_t value, Type to) {
  switch (to) {
    case Type::Boolean: return value & 1;
    case Type::Byte: return static_cast<int8_t>(value);
    case Type::Char: return static_cast<uint16_t>(value);
    case Type::Short: return static_cast<int16_t>(value);
    default: return value;
  }
}

/// The value of an integer operation on constants.
std::optional<int64_t> evaluate(const Node& node) {
  const bool isInt = node.in.front()->type == Type::Int;
  const int64_t a = node.in.front()->value;
  const int64_t b = node.in.back()->value;
  const auto x = static_cast<uint64_t>(a);
  const auto y = static_cast<uint64_t>(b);
  const uint64_t mask = isInt ? UINT32_MAX : UINT64_MAX;
  const uint64_t count = y & (isInt ? 31 : 63);
  switch (node.op) {
    case Op::Add: return x + y;
    case Op::Sub: return x - y;
    case Op::Mul: return x * y;
    case Op::Div: return b > 0 ? std::optional(a / b) : std::nullopt;
    case Op::Rem: return b > 0 ? std::optional(a % b) : std::nullopt;
    case Op::Neg: return 0 - x;
    case Op::Shl: return x << count;
    case Op::Shr: return a >> count;
    case Op::Ushr: return (x & mask) >> count;
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Not: return a ^ 1;
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    case Op::LeadingZeros: return std::countl_zero(x & mask) - (isInt ? 32 : 0);
    case Op::Convert: return narrowed(a, node.memory);
    case Op::Equal: return a == b;
    case Op::Less: return a < b;
    case Op::Below: return (x & mask) < (y & mask);
    default: return std::nullopt;
  }
}

bool choosesConstants(const Node* node) {
  return node->op == Op::Select && node->in[1]->isConstant() &&
         (node->in[2]->isConstant() || choosesConstants(node->in[2]));
}

}  // namespace

Node* Builder::append(Node* node) {
  const bool closed = !block->nodes.empty() && kindOf(block->terminator()->op) == Kind::Terminates;
  block->nodes.insert(block->nodes.end() - (closed ? 1 : 0), node);
  node->block = block;
  return node;
}

Node* Builder::append(Op op, Type type, std::vector<Node*> in) {
  return append(function.pool.make(op, type, std::move(in)));
}

Node* Builder::pure(Op op, Type type, std::vector<Node*> in) {
  Node* node = function.pool.make(op, type, std::move(in));
  if (op == Op::Select) node->stamp = node->in[1]->stamp.join(node->in[2]->stamp);
  return finish(node);
}

Node* Builder::convert(Node* value, Type to) {
  if (value->type == to) return value;
  Node* node = function.pool.make(Op::Convert, widened(to), {value});
  node->memory = to;
  return finish(node);
}

Node* Builder::finish(Node* node) {
  Node* folded = fold(*node);
  return folded ? folded : append(node);
}

Node* Builder::fold(const Node& node) {
  if (node.op == Op::Select) return foldSelect(node);
  if (node.in.empty()) return nullptr;
  Node* first = node.in.front();
  if (node.op == Op::Bits && first->op == Op::Bits) return first->in[0];
  // A double has more than twice a float's digits, so rounding a root twice is the same as rounding it once.
  if (node.op == Op::Convert && node.type == Type::Float && first->op == Op::Sqrt && first->in[0]->op == Op::Convert &&
      first->in[0]->in[0]->type == Type::Float) {
    return pure(Op::Sqrt, Type::Float, first->in[0]->in);
  }
  if (isFloating(node.type) || isFloating(first->type)) return nullptr;
  if (std::ranges::all_of(node.in, &Node::isConstant)) {
    if (const auto value = evaluate(node)) return constant(node.type, *value);
  }
  if (node.op == Op::Not) return first->op == Op::Not ? first->in[0] : nullptr;
  if (node.op == Op::Convert) {
    const bool undoes = node.memory == Type::Int && first->op == Op::Convert && first->in[0]->type == Type::Int;
    return undoes ? first->in[0] : nullptr;
  }
  if (node.op == Op::Equal || node.op == Op::Less) return foldComparison(node);
  return node.in.size() == 2 ? foldIdentity(node) : nullptr;
}

Node* Builder::foldIdentity(const Node& node) {
  Node* a = node.in[0];
  Node* b = node.in[1];
  // What is left of a three-way comparison that was tested for "equal" or "greater".
  if (node.op == Op::And && a->op == Op::Not && a->in[0]->op == Op::Less) {
    const std::vector<Node*>& sides = a->in[0]->in;
    auto equates = [&](const Node* other) {
      return other->op == Op::Equal && std::ranges::is_permutation(other->in, sides);
    };
    if (equates(b)) return b;
    if (b->op == Op::Not && equates(b->in[0]) && !isFloating(sides[0]->type)) return test(Op::Less, sides[1], sides[0]);
  }
  if (node.op == Op::Sub && b->op == Op::Mul) {
    // A remainder that is written out.
    for (const size_t side : {0, 1}) {
      const Node* quotient = b->in[side];
      if (quotient->op == Op::Div && quotient->in == std::vector{a, b->in[1 - side]})
        return binary(Op::Rem, a, quotient->in[1]);
    }
  }
  const bool commutes = node.op == Op::Add || node.op == Op::Mul || node.op == Op::And || node.op == Op::Or;
  if (commutes && a->isConstant()) std::swap(a, b);
  const int64_t ones = node.type == Type::Boolean ? 1 : -1;
  switch (node.op) {
    case Op::Add:
    case Op::Sub:
    case Op::Shl:
    case Op::Shr:
    case Op::Ushr: return b->is(0) ? a : nullptr;
    case Op::Mul: return b->is(1) ? a : b->is(0) ? b : nullptr;
    case Op::And: return b->is(ones) || a == b ? a : b->is(0) ? b : nullptr;
    case Op::Or: return b->is(0) || a == b ? a : b->is(ones) ? b : nullptr;
    case Op::Min:
    case Op::Max: return a == b ? a : nullptr;
    default: return nullptr;
  }
}

Node* Builder::foldComparison(const Node& node) {
  Node* a = node.in[0];
  Node* b = node.in[1];
  if (a == b) return truth(node.op == Op::Equal);
  if (a->type == Type::Reference && ((a->stamp.nonNull && b->is(0)) || (b->stamp.nonNull && a->is(0)))) {
    return truth(false);
  }
  // Bytecode turns conditions into numbers (lcmp, a boolean result) only to test them again.
  if (choosesConstants(a) && b->isConstant()) {
    return select(a->in[0], test(node.op, a->in[1], b), test(node.op, a->in[2], b));
  }
  if (choosesConstants(b) && a->isConstant()) {
    return select(b->in[0], test(node.op, a, b->in[1]), test(node.op, a, b->in[2]));
  }
  return nullptr;
}

Node* Builder::foldSelect(const Node& node) {
  Node* condition = node.in[0];
  Node* a = node.in[1];
  Node* b = node.in[2];
  if (condition->isConstant() || a == b) return condition->is(0) ? b : a;
  if (node.type != Type::Boolean) return nullptr;
  if (a->isConstant()) return a->is(1) ? binary(Op::Or, condition, b) : binary(Op::And, negate(condition), b);
  if (b->isConstant()) return b->is(1) ? binary(Op::Or, negate(condition), a) : binary(Op::And, condition, a);
  return nullptr;
}

Node* Builder::phi(Type type) {
  Node* node = function.pool.make(Op::Phi, type);
  node->block = block;
  block->nodes.insert(block->nodes.begin() + static_cast<ptrdiff_t>(block->phis().size()), node);
  return node;
}

void Builder::jump(Block* target) {
  append(Op::Jump, Type::Void);
  block->addSuccessor(target);
}

void Builder::branch(Node* condition, Block* whenTrue, Block* whenFalse) {
  append(Op::Branch, Type::Void, {condition});
  block->addSuccessor(whenTrue);
  block->addSuccessor(whenFalse);
}

}  // namespace sunda::ir
