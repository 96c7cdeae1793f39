#pragma once

#include <functional>

#include "ir/builder.h"
#include "ir/control_flow.h"
#include "ir/program.h"

namespace sunda::ir {

/// An item's IR written as the front end would give it for arrays of int and counted loops.
class Sketch {
 public:
  Sketch()
      : ir(*program.functions.emplace_back(std::make_unique<Function>(*program.pool, Function::Role::Item, "item"))) {
    ir.block = ir.function.addBlock();
    item = ir.convert(ir.pure(Op::Item, Type::Long, {}), Type::Int);
  }

  Node* argument(Type type) {
    Node* node = program.pool->make(Op::Argument, type);
    node->value = static_cast<int64_t>(program.info.arguments.size());
    if (type == Type::Reference) node->stamp = {.nonNull = true, .heap = true};
    program.info.arguments.push_back({.type = type});
    return node;
  }

  Node* exit(Op op, Reason reason, std::vector<Node*> in = {}) {
    Node* node = ir.append(op, Type::Void, std::move(in));
    node->exit = std::make_shared<Exit>(Exit{.reason = reason});
    node->state = restart_;
    return node;
  }

  void call(Builder& from, Function* callee) {
    Node* node = from.append(Op::Call, Type::Void);
    node->callee = callee;
    node->exit = std::make_shared<Exit>();
    node->state = restart_;
  }

  Node* load(Node* array, Node* index) { return access(Op::Load, Type::Int, {array, index}); }
  Node* store(Node* array, Node* index, Node* value) { return access(Op::Store, Type::Void, {array, index, value}); }
  /// Of an element of an array of objects.
  Node* element(Node* array, Node* index) {
    Node* node = load(array, index);
    node->type = node->memory = Type::Reference;
    node->stamp = {.heap = true};
    return node;
  }

  Node* field(Node* object, const Field& which) {
    exit(Op::Guard, Reason::Null, {ir.negate(ir.test(Op::Equal, object, ir.null()))});
    Node* node = ir.append(Op::Load, Type::Int, {object});
    node->memory = Type::Int;
    node->field = &which;
    return node;
  }

  Node* plus(Node* a, Node* b) { return ir.binary(Op::Add, a, b); }
  Node* times(Node* a, Node* b) { return ir.binary(Op::Mul, a, b); }

  /// for (int k = 0; k < limit; k++)
  void loop(Node* limit, const std::function<void(Node* k)>& body) {
    Block* header = ir.function.addBlock();
    Block* inside = ir.function.addBlock();
    Block* after = ir.function.addBlock();
    ir.jump(header);
    ir.block = header;
    Node* k = ir.phi(Type::Int);
    exit(Op::Poll, Reason::Poll);
    ir.branch(ir.test(Op::Less, k, limit), inside, after);
    ir.block = inside;
    body(k);
    k->in = {ir.intConstant(0), plus(k, ir.intConstant(1))};
    ir.jump(header);
    ir.block = after;
  }

  /// The sum of `term` over such a loop.
  Node* sum(Node* limit, const std::function<Node*(Node* k)>& term) {
    Node* total = nullptr;
    loop(limit, [&](Node* k) {
      total = Builder(ir.function, k->block).phi(Type::Int);
      Node* next = plus(total, term(k));
      total->in = {ir.intConstant(0), next};
    });
    return total;
  }

  Function& finish() {
    ir.append(Op::Return, Type::Void);
    verify(ir.function);
    return ir.function;
  }

  [[nodiscard]] size_t count(Op op) const {
    size_t found = 0;
    program.forEachNode([&](const Node& node) { found += node.op == op ? 1 : 0; });
    return found;
  }

  Program program{.capabilities = {.spreads = true}};
  Builder ir;
  Node* item = nullptr;

 private:
  Node* access(Op op, Type type, std::vector<Node*> in) {
    exit(Op::Guard, Reason::Bounds, {ir.test(Op::Below, in[1], ir.append(Op::Length, Type::Int, {in[0]}))});
    Node* node = ir.append(op, type, std::move(in));
    node->memory = Type::Int;
    return node;
  }

  std::shared_ptr<const State> restart_ = std::make_shared<State>();
};

/// The nodes of this kind in each loop, outer loops first.
inline std::vector<int> inLoops(Function& function, Op op) {
  std::vector<int> counts;
  const ControlFlow flow(function);
  for (const Loop& loop : flow.loops()) {
    counts.push_back(0);
    loop.forEachNode([&](const Node& node) { counts.back() += node.op == op ? 1 : 0; });
  }
  return counts;
}

}  // namespace sunda::ir
