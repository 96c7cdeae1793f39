// What a call allows its items to do, beyond giving their values: see sunda.runtime.Work.
#pragma once

#include "frontend/state/compilation.h"
#include "passes/dependence/places.h"

namespace sunda::frontend {

/// Whether `work` has set the field of this name.
[[nodiscard]] bool asks(Classes& classes, Object work, std::string_view wish);

/// Whether it writes anything but temporaries and Sunda's own results.
[[nodiscard]] bool writesProgramsMemory(const ir::Program& program, const passes::Places& places, const ir::Node& node);

/// Sets KernelInfo::hasEffects, and Dependences::unproved where the items must keep their order for a reason that no
/// two of their accesses show. Throws Declined if `work` forbids what they do, or Retry.
void checkEffects(Compilation& unit, Object work);

}  // namespace sunda::frontend
