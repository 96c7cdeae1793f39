#pragma once

#include "frontend/state/path.h"

namespace sunda::frontend {

/// For the call site of a switch on patterns: replaces the value and the first label to try with the number of the
/// label that matches. False if the site is of another kind, or has labels other than classes.
[[nodiscard]] bool compileTypeSwitch(Path& path, const Constant& site, uint16_t index);

}  // namespace sunda::frontend
