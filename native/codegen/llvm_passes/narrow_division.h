#pragma once

#include <llvm/IR/Module.h>

namespace sunda::codegen {

/// LLVM 19's AMDGPU back end divides integers as floats if it can tell that they fit 24 bits, and is then wrong for
/// some, such as 16777214 / 3. This hides the size of every dividend from it. To be run after optimisation.
void hideNarrowDividends(llvm::Module& module);

}  // namespace sunda::codegen
