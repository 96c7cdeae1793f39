// An item that reports to a stream or to a thread-safe collection would exit there, and leave the JVM all its later
// work:
//
//     for (int j = 0; j < n; j++) if (distance(i, j) < radius) pairs.add(new Pair(i, j));
//
// If it ignores the result, it notes the call in its record instead. The JVM makes those calls in the items' order.
#pragma once

#include "frontend/state/path.h"

namespace sunda::frontend {

/// The method of sunda.runtime.DeferredCall to call in place of this virtual one, or null.
[[nodiscard]] const Method* deferralOf(Path& path, const Constant& reference);

/// For the bytecode that makes a call's last argument.
[[nodiscard]] bool mayDeferNextCall(const Path& path);

/// Throws Retry if the kernel could tell that one of its calls is late, or if all items exit for want of one.
void checkDeferredCalls(Compilation& unit);

}  // namespace sunda::frontend
