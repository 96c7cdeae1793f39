#pragma once

#include <optional>
#include <vector>

#include "frontend/state/path.h"

namespace sunda::frontend {

/// Whether nobody can change it, or anything that it leads to.
[[nodiscard]] bool isValue(Path& path, const Node* value);

/// The intrinsic for SundaValues.mayChange: whether an item that stores nothing into the heap could still change the
/// object, or one that it leads to.
std::optional<Node*> compileMayChange(Path& path, const Method& method, const std::vector<Node*>& in);
/// The intrinsic for SundaColumn.isNew: whether the object is still in registers, and stands for none in the heap but a
/// shared box.
std::optional<Node*> compileIsNew(Path& path, const Method& method, const std::vector<Node*>& in);

}  // namespace sunda::frontend
