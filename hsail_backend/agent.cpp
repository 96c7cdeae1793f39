#include "hsa/agent.h"

#include <algorithm>
#include <array>
#include <optional>

#include "hsa/api.h"
#include "runtime/device/device.h"

namespace sunda::hsa {
namespace {

// From ROCm 6.1 on; older headers lack the names, and older runtimes refuse the query.
constexpr int kMemoryPropertiesInfo = 0xA114;
/// The header writes HSA_AMD_MEMORY_PROPERTY_AGENT_IS_APU as a mask, but the runtime takes it as a bit's index.
constexpr uint8_t kIsApuProperty = 1 << 1;

template <class T>
T agentInfo(hsa_agent_t agent, int attribute) {
  T value{};
  SUNDA_HSA(hsa_agent_get_info, agent, static_cast<hsa_agent_info_t>(attribute), &value);
  return value;
}

template <class T>
T poolInfo(hsa_amd_memory_pool_t pool, hsa_amd_memory_pool_info_t attribute) {
  T value{};
  SUNDA_HSA(hsa_amd_memory_pool_get_info, pool, attribute, &value);
  return value;
}

bool systemHas(hsa_system_info_t property) {
  bool value = false;
  SUNDA_HSA(hsa_system_get_info, property, &value);
  return value;
}

/// The agent's first global pool that has the flags `wanted`, and none of `unwanted`.
std::optional<hsa_amd_memory_pool_t> findPool(hsa_agent_t agent, uint32_t wanted, uint32_t unwanted = 0) {
  std::vector<hsa_amd_memory_pool_t> pools;
  SUNDA_HSA(hsa_amd_agent_iterate_memory_pools, agent, collect<hsa_amd_memory_pool_t>, &pools);
  const auto found = std::ranges::find_if(pools, [&](hsa_amd_memory_pool_t pool) {
    return poolInfo<hsa_amd_segment_t>(pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT) == HSA_AMD_SEGMENT_GLOBAL &&
           poolInfo<bool>(pool, HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED) &&
           (poolInfo<uint32_t>(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS) & (wanted | unwanted)) == wanted;
  });
  return found == pools.end() ? std::nullopt : std::optional(*found);
}

/// The first is the agent's own; generic ones may follow.
std::string isaOf(hsa_agent_t agent) {
  std::vector<hsa_isa_t> isas;
  SUNDA_HSA(hsa_agent_iterate_isas, agent, collect<hsa_isa_t>, &isas);
  if (isas.empty()) return {};
  uint32_t length = 0;
  SUNDA_HSA(hsa_isa_get_info_alt, isas.front(), HSA_ISA_INFO_NAME_LENGTH, &length);
  std::vector<char> name(length + 1);
  SUNDA_HSA(hsa_isa_get_info_alt, isas.front(), HSA_ISA_INFO_NAME, name.data());
  return name.data();
}

bool isApu(hsa_agent_t agent) {
  std::array<uint8_t, 8> properties{};
  const auto attribute = static_cast<hsa_agent_info_t>(kMemoryPropertiesInfo);
  return api().hsa_agent_get_info(agent, attribute, properties.data()) == HSA_STATUS_SUCCESS &&
         (properties[0] & kIsApuProperty) != 0;
}

void findMemory(Agent& agent, const std::vector<hsa_agent_t>& hosts) {
  // A NUMA node may have processors and no memory.
  for (const hsa_agent_t host : hosts) {
    const auto arguments = findPool(host, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT);
    if (!arguments) continue;
    agent.host = host;
    agent.argumentPool = *arguments;
    agent.hostPool =
        findPool(host, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT)
            .value_or(*arguments);
    agent.devicePool = findPool(agent.handle, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED).value_or(agent.hostPool);
    agent.deviceBytes = poolInfo<size_t>(agent.devicePool, HSA_AMD_MEMORY_POOL_INFO_SIZE);
    return;
  }
  throw DeviceError("the HSA runtime has no memory pool for kernel arguments");
}

Agent describeGpu(hsa_agent_t handle, const std::vector<hsa_agent_t>& hosts) {
  Agent agent{.handle = handle};
  agent.product = agentInfo<std::array<char, 65>>(handle, HSA_AMD_AGENT_INFO_PRODUCT_NAME).data();
  agent.isa = isaOf(handle);
  agent.profile = agentInfo<hsa_profile_t>(handle, HSA_AGENT_INFO_PROFILE);
  agent.wavefrontThreads = agentInfo<uint32_t>(handle, HSA_AGENT_INFO_WAVEFRONT_SIZE);
  const auto simdsPerUnit = agentInfo<uint32_t>(handle, HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU);
  agent.simds = simdsPerUnit * agentInfo<uint32_t>(handle, HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT);
  agent.wavesPerSimd = agentInfo<uint32_t>(handle, HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU) / simdsPerUnit;

  const bool fullProfile = agent.profile == HSA_PROFILE_FULL;
  agent.integrated = fullProfile || isApu(handle) || agentInfo<bool>(handle, HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS);
  if (fullProfile || systemHas(HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT)) {
    agent.hostAccess = Agent::HostAccess::ByDefault;
  } else if (systemHas(HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED)) {
    agent.hostAccess = Agent::HostAccess::ByAttributes;
  }
  findMemory(agent, hosts);
  return agent;
}

}  // namespace

std::vector<Agent> findAgents() {
  std::vector<hsa_agent_t> all;
  SUNDA_HSA(hsa_iterate_agents, collect<hsa_agent_t>, &all);
  const auto ofType = [&](hsa_device_type_t type) {
    std::vector<hsa_agent_t> some = all;
    std::erase_if(
        some, [&](hsa_agent_t agent) { return agentInfo<hsa_device_type_t>(agent, HSA_AGENT_INFO_DEVICE) != type; });
    return some;
  };
  std::vector<Agent> agents;
  for (const hsa_agent_t gpu : ofType(HSA_DEVICE_TYPE_GPU))
    agents.push_back(describeGpu(gpu, ofType(HSA_DEVICE_TYPE_CPU)));
  return agents;
}

}  // namespace sunda::hsa
