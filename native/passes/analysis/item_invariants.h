#pragma once

#include <unordered_map>

#include "ir/program.h"
#include "passes/analysis/windows.h"

namespace sunda::passes {

/// The values that can be computed anywhere in an item, and are the same wherever that is: those made from the
/// arguments, the item's number, and memory that the kernel does not write.
class ItemInvariants {
 public:
  explicit ItemInvariants(const ir::Program& program);

  /// Overrules what would be found. Must come before the first question.
  void assume(const ir::Node* node, bool fixed) { known_[node] = fixed; }
  [[nodiscard]] bool contains(const ir::Node* node);
  [[nodiscard]] bool contains(const Expansion& sum);
  [[nodiscard]] bool isUnchanged(const ir::Node& load) const;

 private:
  std::vector<const ir::Node*> writes_;
  std::unordered_map<const ir::Node*, bool> known_;
};

}  // namespace sunda::passes
