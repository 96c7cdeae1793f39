// String concatenation, which javac leaves to an invokedynamic, as a call of sunda.substitutes.Concatenation.
#pragma once

#include <optional>
#include <vector>

#include "frontend/state/path.h"

namespace sunda::frontend {

struct Concatenation {
  const MethodFlow* flow;
  std::vector<Node*> arguments;
};

/// Takes the operands of the call site at `index` off the stack, and gives the method to inline in its place. Nothing,
/// with the path unchanged, if the site is of another kind or its text is only for the JVM's output.
[[nodiscard]] std::optional<Concatenation> beginConcatenation(Path& path, const Constant& site, uint16_t index);

}  // namespace sunda::frontend
