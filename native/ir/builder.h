#pragma once

#include <optional>

#include "ir/graph.h"

namespace sunda::ir {

/// Appends to a block, folding what it can: the front end prunes branches and finds virtual calls' targets by it.
class Builder {
 public:
  explicit Builder(Function& function, Block* block = nullptr) : function(function), block(block) {}

  /// Adds a node as it is, before the block's terminator if it has one.
  Node* append(Node* node);
  Node* append(Op op, Type type, std::vector<Node*> in = {});
  /// A pure operation, or something simpler that has its value.
  Node* pure(Op op, Type type, std::vector<Node*> in);
  /// What the pure `node` simplifies to, or null.
  Node* fold(const Node& node);

  Node* constant(Type type, int64_t value) { return function.pool.constant(type, value); }
  Node* intConstant(int64_t value) { return constant(Type::Int, value); }
  Node* longConstant(int64_t value) { return constant(Type::Long, value); }
  Node* truth(bool value) { return constant(Type::Boolean, value ? 1 : 0); }
  Node* null() { return constant(Type::Reference, 0); }

  Node* binary(Op op, Node* a, Node* b) { return pure(op, a->type, {a, b}); }
  Node* test(Op op, Node* a, Node* b) { return pure(op, Type::Boolean, {a, b}); }
  Node* negate(Node* condition) { return pure(Op::Not, Type::Boolean, {condition}); }
  Node* atMost(Node* a, Node* b) { return negate(test(Op::Less, b, a)); }
  Node* select(Node* condition, Node* a, Node* b) { return pure(Op::Select, a->type, {condition, a, b}); }
  Node* convert(Node* value, Type to);

  Node* phi(Type type);
  void jump(Block* target);
  void branch(Node* condition, Block* whenTrue, Block* whenFalse);

  Function& function;
  Block* block;

 private:
  Node* finish(Node* node);
  Node* foldComparison(const Node& node);
  Node* foldSelect(const Node& node);
  Node* foldIdentity(const Node& node);
};

}  // namespace sunda::ir
