#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace sunda::codegen {

/// NVIDIA's assembler (CUDA 13.0) takes an integer `abs` for never negative, and `-abs(x) > -10` for never true. This
/// gives the PTX with `max(x, -x)` in its place. It works on text, since LLVM's instruction selection makes `abs` too.
std::string withWrappingAbs(llvm::StringRef ptx);

}  // namespace sunda::codegen
