// The runtime's GPU agents, and what Sunda needs to know of each.
#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <cstdint>
#include <string>
#include <vector>

namespace sunda::hsa {

struct Agent {
  /// How memory that the runtime did not allocate becomes visible to kernels.
  enum class HostAccess : uint8_t { ByDefault, ByAttributes, ByLocking };

  hsa_agent_t handle{};
  hsa_agent_t host{};
  std::string product;
  std::string isa;  ///< "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-"
  hsa_profile_t profile = HSA_PROFILE_BASE;
  uint32_t wavefrontThreads = 0;
  uint32_t simds = 0;
  uint32_t wavesPerSimd = 0;

  /// It is on the processor's own memory system, and not behind a bus.
  bool integrated = false;
  HostAccess hostAccess = HostAccess::ByLocking;

  hsa_amd_memory_pool_t devicePool{};
  hsa_amd_memory_pool_t hostPool{};  ///< Fine-grained: coherent while a kernel runs.
  hsa_amd_memory_pool_t argumentPool{};
  uint64_t deviceBytes = 0;
};

/// Throws DeviceError.
[[nodiscard]] std::vector<Agent> findAgents();

}  // namespace sunda::hsa
