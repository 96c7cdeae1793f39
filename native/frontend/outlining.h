// Inlining is what keeps temporaries in registers and targets known, so a call stays a call only in recursion, or
// where the kernel would grow too large.
#pragma once

#include <vector>

#include "frontend/state/path.h"

namespace sunda::frontend {

[[nodiscard]] Compilation::Activation activationOf(Path& path, const Method& method,
                                                   const std::vector<Node*>& arguments);

[[nodiscard]] bool shouldInline(Path& path, const MethodFlow& flow, const std::vector<Node*>& arguments);

/// Leaves the path after the call.
void callOutOfLine(Path& path, const MethodFlow& flow, std::vector<Node*> arguments);

}  // namespace sunda::frontend
