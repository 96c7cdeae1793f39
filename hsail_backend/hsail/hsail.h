// Kernels as HSAIL 1.0 text, for the full profile and the large model.
#pragma once

#include <string>

#include "ir/program.h"

namespace llvm {
class Module;
}

namespace sunda::hsail {

/// The entries are those of launch.h, for groups of one thread, since HSAIL leaves the size of a wavefront open.
/// Throws Declined, with the name of what HSAIL cannot express.
[[nodiscard]] std::string compile(const ir::Program& program);

/// For dumps: a refusal becomes a comment.
[[nodiscard]] std::string textOrRefusal(const ir::Program& program);

/// As `compile`, for a module that was made for AMDGPU, which it changes.
[[nodiscard]] std::string print(llvm::Module& module);

}  // namespace sunda::hsail
