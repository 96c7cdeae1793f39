#pragma once

#include <unordered_map>

#include "ir/graph.h"

namespace sunda::passes {

/// Puts a value that is assigned in several blocks into SSA form. Every way back from a block that is asked about must
/// come to one that assigns it.
class Variable {
 public:
  Variable(ir::Function& function, Type type, ir::Stamp stamp = {}) : function_(function), type_(type), stamp_(stamp) {}

  /// What it holds when the block ends. All come before the first question.
  void assign(const ir::Block* block, ir::Node* value) { atEnd_[block] = value; }
  [[nodiscard]] ir::Node* atEnd(ir::Block* block);
  [[nodiscard]] ir::Node* atStart(ir::Block* block);

 private:
  ir::Function& function_;
  const Type type_;
  const ir::Stamp stamp_;
  std::unordered_map<const ir::Block*, ir::Node*> atEnd_;
  std::unordered_map<const ir::Block*, ir::Node*> phis_;
};

}  // namespace sunda::passes
