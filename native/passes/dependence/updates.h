// Finds the stores that leave the same in a cell in whatever order items make them.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "ir/control_flow.h"
#include "passes/analysis/item_invariants.h"

namespace sunda::passes {

struct Update {
  ir::Node* store = nullptr;
  /// An operation of the cell and `operand`; or Constant, if that is what the cell gets.
  ir::Op op = ir::Op::Constant;
  ir::Node* operand = nullptr;
  bool subtracts = false;
  /// The loads of the cell that tell the item nothing about other items.
  std::vector<const ir::Node*> loads;
  /// For a Constant with no operand, which is computed from the cell's own object: how.
  std::string recipe;
  /// The exits that would hand the cell's old value to the JVM. They must resume where `earlier` does, or restart.
  std::vector<ir::Node*> exits;
  const ir::Node* earlier = nullptr;

  /// A floating addition does not commute, so the host makes them in order.
  [[nodiscard]] bool accumulates() const { return op == ir::Op::Add && isFloating(store->memory); }
  [[nodiscard]] bool commutesWith(const Update& other) const {
    return op == other.op && (op != ir::Op::Constant || (operand == other.operand && recipe == other.recipe));
  }
};

class Updates {
 public:
  Updates(ir::Program& program, ir::Function& function);

  [[nodiscard]] std::optional<Update> find(ir::Node& write) const;
  /// Lets any number of items make it at once.
  void rewrite(const Update& update);

 private:
  [[nodiscard]] bool isOnlyUser(const ir::Node* value, const ir::Node* user) const;
  [[nodiscard]] bool canAccumulate(const ir::Node& store) const;
  [[nodiscard]] std::optional<Update> findOperation(ir::Node& store) const;
  [[nodiscard]] std::optional<Update> findConditional(ir::Node& store) const;
  [[nodiscard]] std::optional<Update> findCached(ir::Node& store) const;
  [[nodiscard]] bool findExits(Update& update, const std::vector<const ir::Node*>& values) const;

  ir::Program& program_;
  ir::Function& function_;
  ir::ControlFlow flow_;
  ItemInvariants invariants_;
  std::unordered_map<const ir::Node*, std::vector<const ir::Node*>> users_;
  std::unordered_map<const ir::Node*, std::vector<ir::Node*>> recorders_;  ///< The exits at which a value is live.
};

}  // namespace sunda::passes
