#pragma once

#include "ir/program.h"

namespace sunda::passes {

/// Fills in KernelInfo::footprint.
void findFootprint(ir::Program& program);

}  // namespace sunda::passes
