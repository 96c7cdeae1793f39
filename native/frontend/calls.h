#pragma once

#include <vector>

#include "frontend/state/path.h"

namespace sunda::frontend {

/// Compiles any of the invoke bytecodes, and leaves the path after it.
void invoke(Path& path, const Bytecode& bytecode);

/// The same for a virtual call, whose arguments take the place of as many on the stack.
void invokeVirtual(Path& path, const Class& declared, const Method& resolved, const std::vector<Node*>& arguments);

/// Compiles the method at the root of a function.
void parseRoot(Path path, const MethodFlow& flow, const std::vector<Node*>& arguments);

}  // namespace sunda::frontend
