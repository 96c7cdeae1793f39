// An access to a row buffer tests whether that holds its position, and an access that passes by a buffer whether that
// holds its element. In a tight loop those tests are most of the work. So such a loop gets an *unchecked* copy, and one
// computation ahead of it finds how many iterations would pass them all.
#pragma once

#include "lanes/buffered_rows.h"

namespace sunda::lanes {

struct UncheckedLoop {
  struct Served {
    const ir::Node* access = nullptr;
    int32_t stride = 0;  ///< What its position gains in an iteration.
    /// It is a store that all lanes make in every iteration, so its marks can be set for all of those at once.
    bool isMarkedAhead = false;
  };

  struct Passing {
    const ir::Node* access = nullptr;
    size_t buffer = 0;
    Terms index;
    /// Without one, the access may meet the buffer wherever it has the same array.
    std::optional<int32_t> stride;
  };

  /// Its test is in its header, and is the only way out. Its counter is uniform, and has a constant step.
  passes::CountedLoop counted;
  std::vector<Served> served;
  std::vector<Passing> passing;
  /// Those of the loop that the terms and holders above need, each after its operands. All are pure.
  std::vector<const ir::Node*> ahead;
};

[[nodiscard]] std::optional<UncheckedLoop> findUncheckedLoop(const Schedule& schedule, const BufferedRows& rows,
                                                             const ir::Loop& loop);

}  // namespace sunda::lanes
