#pragma once

#include "bytecode/classes.h"
#include "ir/program.h"
#include "kernel/profile.h"

namespace sunda::frontend {

/// Compiles `work.item(long)` and, if it emits values, `work.combine(long[], long[])`, with all that they call, and
/// runs the passes. `work` is a sunda.runtime.Work; the objects that it reaches now are the compiler's samples.
/// Throws Declined.
[[nodiscard]] ir::Program compile(Classes& classes, Object work, const Profile& profile, const CompileOptions& options);

}  // namespace sunda::frontend
