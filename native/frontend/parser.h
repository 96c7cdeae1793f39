#pragma once

#include <vector>

#include "frontend/path.h"

namespace sunda::frontend {

/// Compiles the method that `path` has just entered. Gives the paths that return from it, each after the call in the
/// caller's frame; the outermost method's end in a Return instead.
std::vector<Path> parseMethod(Path path);

/// Ends an item or the fold's operator with the words in `array`.
[[noreturn]] void returnWords(Path& path, Node* array);

/// Any bytecode that goes on to the next: see bytecodes.cpp.
void interpret(Path& path, const Bytecode& bytecode);

}  // namespace sunda::frontend
