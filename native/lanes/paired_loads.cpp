#include "lanes/paired_loads.h"

#include <algorithm>

#include "lanes/buffered_rows.h"
#include "options/optional_passes.h"

namespace sunda::lanes {
namespace {

using namespace ir;

constexpr int64_t kBytes = 8;
/// The partner's value takes registers until it is used.
constexpr ptrdiff_t kFurthest = 64;

/// Takes the constants out of the terms, and gives their sum.
uint32_t takeConstants(Terms& terms) {
  uint32_t sum = 0;
  for (const auto& [node, factor] : terms) sum += node->isConstant() ? static_cast<uint32_t>(node->value) * factor : 0;
  std::erase_if(terms, [](const auto& term) { return term.first->isConstant(); });
  return sum;
}

/// In bytes, or zero if that is not a constant.
int64_t distance(const Schedule& schedule, const Node& from, const Node& to) {
  if (from.field && to.field) return int64_t{to.field->offset} - int64_t{from.field->offset};
  if (from.field || to.field) return 0;
  Terms first = termsOf(schedule, from);
  Terms second = termsOf(schedule, to);
  const auto elements = static_cast<int32_t>(takeConstants(second) - takeConstants(first));
  return first == second ? elements * kBytes : 0;
}

}  // namespace

std::optional<PairedLoad> findPartner(const Program& program, const Schedule& schedule, const Node& load) {
  auto isEligible = [&](const Node& node) {
    return node.op == Op::Load && (node.memory == Type::Long || node.memory == Type::Double) && isPlain(program, node);
  };
  if (!isEnabled(OptionalPass::PairedLoads) || !isEligible(load) || !isScattered(schedule, load)) return std::nullopt;
  const std::vector<Node*>& nodes = load.block->nodes;
  const auto own = std::ranges::find(nodes, &load);
  for (auto later = own + 1; later != nodes.end() && later - own <= kFurthest; ++later) {
    const Node& node = **later;
    // An object has all its fields, but an array may end before an element whose guard is still to come.
    const bool mayEnd = node.op == Op::Guard && !load.field;
    if (mayEnd || node.writesMemory() || node.isVolatile || node.op == Op::Call || node.op == Op::New) break;
    if (!isEligible(node) || node.holder() != load.holder() || node.memory != load.memory) continue;
    const int64_t bytes = distance(schedule, load, node);
    if (std::abs(bytes) == kBytes) return PairedLoad{&node, bytes < 0};
  }
  return std::nullopt;
}

}  // namespace sunda::lanes
