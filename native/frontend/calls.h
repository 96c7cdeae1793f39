#pragma once

#include <vector>

#include "frontend/state/path.h"

namespace sunda::frontend {

/// Compiles any of the invoke bytecodes, and leaves the path after it.
void invoke(Path& path, const Bytecode& bytecode);

/// Compiles the method at the root of a function.
void parseRoot(Path path, const MethodFlow& flow, const std::vector<Node*>& arguments);

}  // namespace sunda::frontend
