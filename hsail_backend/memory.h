// Memory that an agent can reach: from the runtime's pools, or the process's own.
#pragma once

#include <memory>

#include "hsa/agent.h"
#include "runtime/device/driver.h"

namespace sunda::hsa {

/// Null if there is not enough.
[[nodiscard]] std::unique_ptr<Memory> allocateOnDevice(const Agent& agent, uint64_t bytes);
/// From Agent::hostPool or Agent::argumentPool. Throws DeviceError.
[[nodiscard]] std::unique_ptr<Memory> allocateOnHost(const Agent& agent, hsa_amd_memory_pool_t pool, uint64_t bytes);

/// Pins committed pages, coherently. Their address on the agent may be another. Null if the driver refuses, or if a
/// lock that starts at the same page is held, for any agent: unlocking could not tell the two apart.
[[nodiscard]] std::unique_ptr<Memory> lock(const Agent& agent, Range pages);

/// Opens committed pages to the agent where they are, until they are unmapped. Throws DeviceError.
void grantAccess(const Agent& agent, Range pages);

}  // namespace sunda::hsa
