#pragma once

#include <optional>
#include <string>

#include "passes/fixed.h"

namespace sunda::passes {

/// A value that is computed when it is first needed, as in `if (hash == 0) hash = ...; return hash`.
struct CachedValue {
  std::vector<const ir::Node*> loads;  ///< Those of the cell that belong to the pattern.
  std::string recipe;                  ///< Equal for two stores only if they compute the same for the same cell.
};

[[nodiscard]] std::optional<CachedValue> findCachedValue(const ir::Function& function, const ir::ControlFlow& flow,
                                                         const Fixed& fixed, const ir::Node& store);

}  // namespace sunda::passes
