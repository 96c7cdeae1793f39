#pragma once

#include <optional>

#include "frontend/state/path.h"

namespace sunda::frontend {

/// The result of a call of ThreadLocal.get; nothing for any other method. Its `set` and `remove` exit.
std::optional<Node*> compileThreadLocal(Path& path, const Constant& method, bool isVirtual);

/// Compiles this call if it is part of a test whether the item's thread is interrupted. That thread is the caller's.
[[nodiscard]] bool compileInterruptTest(Path& path, const Constant& method);

/// In the item's first frame, before its first bytecode.
void copyThreadLocals(Path& path);

/// These two throw Retry if the copies are not as they were taken to be: before the program is simplified, and after.
void checkOwnArrays(Compilation& unit);
void checkInheritedFields(Compilation& unit);

}  // namespace sunda::frontend
