// Which partials to bring to the host. The device folds every kFanIn neighbours into one, level upon level. A node of
// that tree can stand for its leaves unless an item between them left a record, whose value the JVM must fit in.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/support/range.h"

namespace sunda {

class ReductionTree {
 public:
  static constexpr uint64_t kFanIn = 16;

  struct Level {
    uint64_t start = 0;  ///< Among all the nodes, leaves first.
    uint64_t count = 0;
    uint64_t leavesPerNode = 1;
  };

  /// Neighbouring nodes of one level.
  struct Stretch {
    Range nodes;
    uint64_t firstLeaf = 0;
    uint64_t leavesPerNode = 1;
  };

  /// Grows until a level has `top` nodes at most.
  ReductionTree(uint64_t leaves, uint64_t top);

  [[nodiscard]] const std::vector<Level>& levels() const { return levels_; }
  [[nodiscard]] uint64_t nodes() const { return levels_.back().start + levels_.back().count; }
  /// The fewest nodes that cover all leaves, in order, if none may join a leaf in the ascending `breaks` to the one
  /// before it.
  [[nodiscard]] std::vector<Stretch> cover(std::span<const uint64_t> breaks) const;

 private:
  void cover(size_t level, uint64_t node, std::span<const uint64_t>& breaks, std::vector<Stretch>& stretches) const;

  std::vector<Level> levels_;
};

}  // namespace sunda
