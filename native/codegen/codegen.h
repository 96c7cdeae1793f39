#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "codegen/scalar/target.h"
#include "ir/program.h"

namespace llvm {
class Module;
}

namespace sunda::lanes {
class Plan;
}

namespace sunda::codegen {

/// Receives each form of the kernel as it is made, with its file extension.
using Dump = std::function<void(std::string_view extension, std::string_view text)>;

/// PTX text for Nvptx, otherwise a relocatable ELF object. Throws Declined, also after a fatal error in LLVM.
[[nodiscard]] std::string compile(const ir::Program& program, const Target& target, const Dump& dump = {});
/// The same for the host, with vectors where the plan has them.
[[nodiscard]] std::string compile(const ir::Program& program, const lanes::Plan& plan, const Target& target,
                                  const Dump& dump);

/// The same for the runtime's own small kernels, written as LLVM IR. Every `define void` that is not internal becomes
/// an entry, and `i64 @sunda.thread()` is the thread's number in the launch (on the host, the entry's last parameter).
[[nodiscard]] std::string compileIr(std::string_view text, const Target& target);

/// Shows `visit` the optimised module, on LLVM's own thread.
void withOptimisedModule(const ir::Program& program, const Target& target,
                         const std::function<void(llvm::Module&)>& visit);

/// Runs `task` on a thread with a large stack and waits. LLVM's handler of fatal errors must not return, so it parks
/// that thread, and this throws Declined. Every use of LLVM or lld that may fail fatally goes through here.
/// LLVM's options are global, so a task that sets them, as lld does, runs alone.
void onCompilerThread(const std::function<void()>& task, bool setsOptions = true);

}  // namespace sunda::codegen
