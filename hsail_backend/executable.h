#pragma once

#include <string>
#include <string_view>

#include "hsa/agent.h"
#include "hsa/handle.h"
#include "hsa/metadata.h"

namespace sunda::hsa {

/// A kernel that can be dispatched for as long as its Executable lives.
struct LoadedKernel : KernelMetadata {
  uint64_t descriptor = 0;
};

/// A code object, loaded on one agent.
class Executable {
 public:
  /// Throws Declined or DeviceError.
  Executable(const Agent& agent, std::string codeObject);

  /// `stackBytes` is added to the private segment, if the kernel's stack is dynamic.
  [[nodiscard]] LoadedKernel kernel(std::string_view name, uint32_t stackBytes = 0) const;

 private:
  hsa_agent_t agent_;
  // The runtime keeps pointers into these for as long as the executable lives.
  std::string codeObject_;
  Metadata metadata_;
  Handle<hsa_code_object_reader_t, &Api::hsa_code_object_reader_destroy> reader_;
  Handle<hsa_executable_t, &Api::hsa_executable_destroy> executable_;
};

}  // namespace sunda::hsa
