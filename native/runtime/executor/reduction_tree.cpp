#include "runtime/executor/reduction_tree.h"

namespace sunda {

ReductionTree::ReductionTree(uint64_t leaves, uint64_t top) : levels_{{0, leaves, 1}} {
  while (levels_.back().count > top) {
    const Level below = levels_.back();
    levels_.push_back({below.start + below.count, divideUp(below.count, kFanIn), below.leavesPerNode * kFanIn});
  }
}

std::vector<ReductionTree::Stretch> ReductionTree::cover(std::span<const uint64_t> breaks) const {
  std::vector<Stretch> stretches;
  for (uint64_t node = 0; node < levels_.back().count; node++) cover(levels_.size() - 1, node, breaks, stretches);
  return stretches;
}

void ReductionTree::cover(size_t level, uint64_t node, std::span<const uint64_t>& breaks,
                          std::vector<Stretch>& stretches) const {
  const auto [start, count, leavesPerNode] = levels_[level];
  const uint64_t firstLeaf = node * leavesPerNode;
  while (!breaks.empty() && breaks.front() <= firstLeaf) breaks = breaks.subspan(1);
  if (!breaks.empty() && breaks.front() < firstLeaf + leavesPerNode) {
    const uint64_t end = std::min((node + 1) * kFanIn, levels_[level - 1].count);
    for (uint64_t child = node * kFanIn; child < end; child++) cover(level - 1, child, breaks, stretches);
  } else if (!stretches.empty() && stretches.back().leavesPerNode == leavesPerNode) {
    stretches.back().nodes.end++;
  } else {
    stretches.push_back({{start + node, start + node + 1}, firstLeaf, leavesPerNode});
  }
}

}  // namespace sunda
