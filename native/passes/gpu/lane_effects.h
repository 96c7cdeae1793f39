// What an item may do besides its stores, if several lanes are to run it: see lane_plan.h.
#pragma once

#include <functional>
#include <unordered_set>
#include <vector>

#include "ir/program.h"
#include "passes/dependence/places.h"

namespace sunda::passes {

/// Whether all lanes can repeat the item outside the spread loops, and each do its own iterations, as far as its
/// temporaries, random numbers and callees go. `isSpread` says whether a node of the item is in such a loop.
[[nodiscard]] bool canShareAmongLanes(const ir::Program& program, const Places& places, bool defers,
                                      const std::function<bool(const ir::Node&)>& isSpread);

/// The values that do more than fill the records of exits.
[[nodiscard]] std::unordered_set<const ir::Node*> valuesInUse(const ir::Function& function);

}  // namespace sunda::passes
