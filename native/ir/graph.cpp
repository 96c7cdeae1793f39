#include "ir/graph.h"

#include <algorithm>
#include <unordered_set>

#include "bytecode/linking.h"

namespace sunda::ir {

Stamp Stamp::join(const Stamp& other) const {
  Stamp result = isObject() ? *this : other;
  if (isObject() && other.isObject() && (type != other.type || exact != other.exact)) {
    result.exact = false;
    while (result.type && !(other.type && isSubtype(*other.type, *result.type))) result.type = result.type->super;
  }
  result.nonNull = nonNull && other.nonNull;
  result.heap = heap || other.heap;
  result.arena = arena || other.arena;
  return result;
}

Node* Node::receiver() const {
  const size_t position = op == Op::Guard ? 1 : 0;
  return (op == Op::Guard || op == Op::Exit) && in.size() > position ? in[position] : nullptr;
}

Node* resolved(Node* node) {
  while (node->replacement) node = node->replacement;
  return node;
}

bool mayAlias(const Node& a, const Node& b) {
  const Stamp& x = a.holder()->stamp;
  const Stamp& y = b.holder()->stamp;
  if (a.field != b.field || !((x.heap && y.heap) || (x.arena && y.arena))) return false;
  if (a.field) return true;
  if (a.memory != b.memory) return false;
  const auto excludes = [](const Node& store, const Stamp& other) {
    return other.exact && !store.classes.empty() && std::ranges::count(store.classes, other.type) == 0;
  };
  if ((a.op == Op::Store && excludes(a, y)) || (b.op == Op::Store && excludes(b, x))) return false;
  if (!x.type || !y.type) return true;
  if (x.exact && y.exact) return x.type == y.type;
  if (x.exact) return isSubtype(*x.type, *y.type);
  return !y.exact || isSubtype(*y.type, *x.type);
}

bool samePlace(const Node& a, const Node& b) {
  return a.holder() == b.holder() && a.field == b.field && a.index() == b.index();
}

std::vector<Node*> Block::phis() const {
  return {nodes.begin(), std::ranges::find_if(nodes, [](const Node* node) { return node->op != Op::Phi; })};
}

size_t Block::indexOfPredecessor(const Block* block) const {
  return std::ranges::find(predecessors, block) - predecessors.begin();
}

void Block::addSuccessor(Block* successor) {
  successors.push_back(successor);
  successor->predecessors.push_back(this);
}

void Block::removePredecessor(const Block* block) {
  const auto index = static_cast<ptrdiff_t>(indexOfPredecessor(block));
  for (Node* phi : phis()) phi->in.erase(phi->in.begin() + index);
  predecessors.erase(predecessors.begin() + index);
}

Node* Pool::make(Op op, Type type, std::vector<Node*> in) {
  return &nodes_.emplace_back(Node{.op = op, .type = type, .id = nextId(), .in = std::move(in)});
}

Node* Pool::copy(const Node& node) {
  const uint32_t id = nextId();
  Node* result = &nodes_.emplace_back(node);
  result->id = id;
  return result;
}

Node* Pool::constant(Type type, int64_t value) {
  if (type == Type::Int) value = static_cast<int32_t>(value);
  Node*& node = constants_[{type, value}];
  if (!node) {
    node = make(Op::Constant, type);
    node->value = value;
    node->stamp.nonNull = value != 0;
  }
  return node;
}

Block* Pool::block() { return &blocks_.emplace_back(Block{.id = static_cast<uint32_t>(blocks_.size())}); }

Block* Function::addBlock() { return blocks.emplace_back(pool.block()); }

void Function::applyReplacements() {
  for (Block* block : blocks) {
    std::erase_if(block->nodes, [](const Node* node) { return node->replacement != nullptr; });
    for (Node* node : block->nodes) node->forEachOperand([](Node*& operand) { operand = resolved(operand); });
  }
}

void Function::sortBlocks() {
  std::vector<Block*> order;
  std::unordered_set<const Block*> reached{entry()};
  std::vector<std::pair<Block*, size_t>> path{{entry(), entry()->successors.size()}};
  while (!path.empty()) {
    auto& [block, left] = path.back();
    if (left == 0) {
      order.push_back(block);
      path.pop_back();
    } else if (Block* next = block->successors[--left]; reached.insert(next).second) {
      path.emplace_back(next, next->successors.size());
    }
  }
  for (const Block* block : blocks) {
    if (reached.contains(block)) continue;
    for (Block* successor : block->successors) {
      if (reached.contains(successor)) successor->removePredecessor(block);
    }
  }
  blocks.assign(order.rbegin(), order.rend());
}

}  // namespace sunda::ir
