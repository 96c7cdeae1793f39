#include "hsa/executable.h"

#include <fmt/format.h>

#include "kernel/profile.h"
#include "runtime/device/device.h"

namespace sunda::hsa {

Executable::Executable(const Agent& agent, std::string codeObject)
    : agent_(agent.handle), codeObject_(std::move(codeObject)), metadata_(readMetadata(codeObject_)) {
  SUNDA_HSA(hsa_code_object_reader_create_from_memory, codeObject_.data(), codeObject_.size(), &reader_.value);
  SUNDA_HSA(hsa_executable_create_alt, agent.profile, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, nullptr,
            &executable_.value);
  SUNDA_HSA(hsa_executable_load_agent_code_object, executable_.value, agent_, reader_.value, nullptr, nullptr);
  SUNDA_HSA(hsa_executable_freeze, executable_.value, nullptr);
}

LoadedKernel Executable::kernel(std::string_view name, uint32_t stackBytes) const {
  const auto found = metadata_.kernels.find(name);
  if (found == metadata_.kernels.end()) throw DeviceError(fmt::format("the code object has no kernel {}", name));
  LoadedKernel kernel{found->second};
  if (kernel.hasHiddenArguments) throw Declined(fmt::format("{} needs hidden arguments", name));
  // The fixed part has room for one frame of a recursion. The frame that finds the stack full may be as large.
  if (kernel.hasDynamicStack) kernel.privateBytes = 2 * kernel.privateBytes + stackBytes;

  hsa_executable_symbol_t symbol{};
  SUNDA_HSA(hsa_executable_get_symbol_by_name, executable_.value, fmt::format("{}.kd", name).c_str(), &agent_, &symbol);
  SUNDA_HSA(hsa_executable_symbol_get_info, symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &kernel.descriptor);
  return kernel;
}

}  // namespace sunda::hsa
