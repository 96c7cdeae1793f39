// What the code would compute from the arguments as they are now.
#pragma once

#include "frontend/state/path.h"

namespace sunda::frontend {

/// A constant, or null if `value` depends on more than the arguments.
[[nodiscard]] Node* presentValue(Path& path, Node* value);
/// The same, but taking a row to be as long as its samples, and a variable to keep its first value.
[[nodiscard]] Node* likelyValue(Path& path, Node* value);

}  // namespace sunda::frontend
