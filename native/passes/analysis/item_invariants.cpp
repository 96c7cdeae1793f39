#include "passes/analysis/item_invariants.h"

#include <algorithm>

namespace sunda::passes {

using namespace ir;

ItemInvariants::ItemInvariants(const Program& program) {
  program.forEachNode([&](const Node& node) {
    if (node.writesMemory()) writes_.push_back(&node);
  });
}

bool ItemInvariants::isUnchanged(const Node& load) const {
  return !load.isVolatile && std::ranges::none_of(writes_, [&](const Node* write) { return mayAlias(*write, load); });
}

bool ItemInvariants::contains(const Node* node) {
  if (kindOf(node->op) == Kind::Floating) return true;
  const auto [entry, isNew] = known_.try_emplace(node, false);
  bool& known = entry->second;
  if (!isNew) return known;
  const bool repeats =
      node->op == Op::Load ? isUnchanged(*node) : node->op == Op::Parameter || dependsOnlyOnOperands(*node);
  return known = repeats && std::ranges::all_of(node->in, [&](const Node* operand) { return contains(operand); });
}

bool ItemInvariants::contains(const Expansion& sum) {
  return std::ranges::all_of(sum.terms(), [&](const auto& term) {
    return std::ranges::all_of(term.first, [&](const Node* factor) { return contains(factor); });
  });
}

}  // namespace sunda::passes
