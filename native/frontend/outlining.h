// Inlining is what keeps temporaries in registers and targets known, so a call stays a call only in recursion, or
// where a large method would be copied into a kernel that is large already.
#pragma once

#include <vector>

#include "frontend/state/path.h"

namespace sunda::frontend {

[[nodiscard]] Compilation::Activation activationOf(Path& path, const Method& method,
                                                   const std::vector<Node*>& arguments);

/// At the end of the innermost activation, which is in `function`.
void measure(Compilation& unit, const ir::Function& function);

[[nodiscard]] bool shouldInline(Path& path, const MethodFlow& flow, const std::vector<Node*>& arguments);

/// Leaves the path after the call.
void callOutOfLine(Path& path, const MethodFlow& flow, std::vector<Node*> arguments);

}  // namespace sunda::frontend
