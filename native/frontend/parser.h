#pragma once

#include <vector>

#include "frontend/state/path.h"

namespace sunda::frontend {

/// Compiles the method that `path` has just entered. Gives the paths that return from it, each after the call in the
/// caller's frame; the outermost method's end in a Return instead.
std::vector<Path> parseMethod(Path path);

/// Any bytecode that goes on to the next: see bytecodes.cpp.
void interpret(Path& path, const Bytecode& bytecode);

}  // namespace sunda::frontend
