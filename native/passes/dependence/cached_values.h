#pragma once

#include <optional>
#include <string>

#include "passes/analysis/item_invariants.h"

namespace sunda::passes {

/// A value that is computed when it is first needed, as in `if (hash == 0) hash = ...; return hash`.
struct CachedValue {
  std::vector<const ir::Node*> loads;  ///< Those of the cell that belong to the pattern.
  std::string recipe;                  ///< Equal for two stores only if they compute the same for the same cell.
};

[[nodiscard]] std::optional<CachedValue> findCachedValue(const ir::Function& function, const ir::ControlFlow& flow,
                                                         const ItemInvariants& invariants, const ir::Node& store);

}  // namespace sunda::passes
