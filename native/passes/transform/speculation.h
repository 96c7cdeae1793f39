#pragma once

#include <functional>
#include <unordered_map>

#include "ir/builder.h"
#include "passes/analysis/windows.h"

namespace sunda::passes {

/// Code put on an edge, which computes ahead of time what the program may compute later. It repeats the checks that
/// each load needs, and goes to `failure` if one of them, or anything else that is required, does not hold.
class Speculation {
 public:
  /// `on` has only its Jump. `isAvailable` says which nodes need no copy there.
  Speculation(ir::Function& function, ir::Block* on, ir::Block* failure,
              std::function<bool(const ir::Node*)> isAvailable);
  /// For a tile or a filler, which simply exits instead. `on` may have other nodes.
  Speculation(ir::Function& function, ir::Block* on, std::function<bool(const ir::Node*)> isAvailable)
      : Speculation(function, on, nullptr, std::move(isAvailable)) {}

  /// Exits as `guard` does instead. `on` may have other nodes.
  Speculation(ir::Function& function, ir::Block* on, const ir::Node& guard,
              std::function<bool(const ir::Node*)> isAvailable)
      : Speculation(function, on, nullptr, std::move(isAvailable)) {
    guard_ = &guard;
  }

  void require(ir::Node* condition);
  /// A copy of a pure operation, a load or a Refine, over such copies of its operands.
  ir::Node* hoist(ir::Node* node);
  /// An int, over such copies of its factors.
  ir::Node* evaluate(const Expansion& sum);
  /// Tests all that has been required. `ir` then stands where that holds.
  void check();

  ir::Builder ir;
  std::unordered_map<ir::Node*, ir::Node*> copies;

 private:
  void makeSafe(const ir::Node& node);

  ir::Block* failure_;
  const ir::Node* guard_ = nullptr;
  std::function<bool(const ir::Node*)> isAvailable_;
  ir::Node* required_;
};

/// Makes a guard, poll or exit one of a tile or a filler, which record nothing.
void makeDecline(ir::Node& node);

}  // namespace sunda::passes
