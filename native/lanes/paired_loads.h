// A gather costs a load for each lane, whether of eight bytes or of sixteen. So two neighbouring longs or doubles are
// gathered together: the two parts of an entry in the tables of Math, or an object's x and y.
#pragma once

#include <optional>

#include "ir/program.h"
#include "lanes/schedule.h"

namespace sunda::lanes {

struct PairedLoad {
  const ir::Node* partner = nullptr;
  bool isBelow = false;  ///< The partner has the lower address.
};

/// A later load of the same block that can be made together with this one.
[[nodiscard]] std::optional<PairedLoad> findPartner(const ir::Program& program, const Schedule& schedule,
                                                    const ir::Node& load);

}  // namespace sunda::lanes
