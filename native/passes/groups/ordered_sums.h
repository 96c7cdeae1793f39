// Takes the sums out of a loop's serial part. There each term would cost all threads a shuffle and an addition, for
// each sum. GroupSums gives each sum a thread instead, which adds a whole round's terms in their order.
#pragma once

#include <vector>

#include "passes/groups/partition.h"

namespace sunda::passes {

/// A value that the loop carries, to which each iteration adds at most one term, and that it does not otherwise use.
struct OrderedSum {
  ir::Node* phi = nullptr;  ///< No longer in its block. What follows the loop still uses it.
  /// Parallel values: whether the iteration adds; then its term or, for a fused multiply-add, the two factors.
  std::vector<ir::Node*> terms;

  /// What `terms[index]` is in an iteration that adds nothing.
  [[nodiscard]] ir::Node* neutral(ir::Pool& pool, size_t index) const;
};

[[nodiscard]] std::vector<OrderedSum> takeOutSums(ir::Function& function, const ir::ControlFlow& flow,
                                                  Partition& partition);

}  // namespace sunda::passes
