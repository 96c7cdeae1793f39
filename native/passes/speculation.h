#pragma once

#include <functional>
#include <unordered_map>

#include "ir/builder.h"

namespace sunda::passes {

/// Code put on an edge, which computes ahead of time what the program may compute later. It repeats the checks that
/// each load needs, and goes to `failure` if one of them, or anything else that is required, does not hold.
class Speculation {
 public:
  /// `on` has only its Jump. `isAvailable` says which nodes need no copy there.
  Speculation(ir::Function& function, ir::Block* on, ir::Block* failure,
              std::function<bool(const ir::Node*)> isAvailable);

  void require(ir::Node* condition);
  /// A copy of a pure operation, a load or a Refine, over such copies of its operands.
  ir::Node* hoist(ir::Node* node);
  /// Tests all that has been required. `ir` then stands where that holds.
  void check();

  ir::Builder ir;
  std::unordered_map<ir::Node*, ir::Node*> copies;

 private:
  void makeSafe(const ir::Node& node);

  ir::Block* failure_;
  std::function<bool(const ir::Node*)> isAvailable_;
  ir::Node* required_;
};

}  // namespace sunda::passes
