// A kernel leaves out what a method does for arguments that it is unlikely to get, until items have exited there.
#pragma once

#include <span>

#include "frontend/state/path.h"

namespace sunda::frontend {

/// Whether items have often exited from the path's method with an unusual argument, so that it needs all its ways.
[[nodiscard]] bool hasMetUnusualArguments(const Path& path);
/// Whether what was learnt at a bytecode came from `guardUsualArgument`, and not from a call's receivers.
[[nodiscard]] bool standForUnusualArguments(std::span<const Class* const> receivers);

/// Exits unless `isUsual` holds, in such a way that the site learns of it.
void guardUsualArgument(Path& path, Node* isUsual);

}  // namespace sunda::frontend
