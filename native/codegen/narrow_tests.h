#pragma once

#include <llvm/IR/Function.h>

namespace sunda::codegen {

/// For NVIDIA's GPUs, which compare 32 bits at a time. Testing a long's low bits, or whether it is a small constant,
/// takes ptxas two or three instructions; written on the halves, it takes one.
void narrowTests(llvm::Function& function);

}  // namespace sunda::codegen
