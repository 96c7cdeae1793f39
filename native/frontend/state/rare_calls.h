// Much of the JDK's code is for cases that most programs never meet, and would be most of their kernels. A call into it
// is an exit until items have been seen to take it.
#pragma once

#include "frontend/state/path.h"

namespace sunda::frontend {

[[nodiscard]] bool isRareCall(const Path& path, const Method& callee, const std::vector<Node*>& arguments);

}  // namespace sunda::frontend
