#pragma once

#include <optional>
#include <vector>

#include "frontend/path.h"

namespace sunda::frontend {

/// The result (null for void) of a method that the compiler knows by name, or nothing for any other. The arguments
/// stay on the stack.
std::optional<Node*> compileIntrinsic(Path& path, const Method& method, const std::vector<Node*>& arguments);

/// The same for jdk.internal.misc.Unsafe: see unsafe.cpp.
std::optional<Node*> compileUnsafe(Path& path, const Method& method, const std::vector<Node*>& arguments);

}  // namespace sunda::frontend
