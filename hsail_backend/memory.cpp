#include "hsa/memory.h"

#include <array>
#include <mutex>
#include <set>

#include "hsa/api.h"

namespace sunda::hsa {
namespace {

class Allocation final : public Memory {
 public:
  Allocation(void* start, bool onHost)
      : Memory(reinterpret_cast<uint64_t>(start), onHost ? static_cast<std::byte*>(start) : nullptr) {}
  ~Allocation() override { api().hsa_amd_memory_pool_free(reinterpret_cast<void*>(address)); }
};

struct Locks {
  std::mutex mutex;
  std::set<void*> starts;
};

Locks& locks() {
  static Locks& all = *new Locks;  // Daemon threads may use it during exit.
  return all;
}

class Lock final : public Memory {
 public:
  using Memory::Memory;
  ~Lock() override {
    const std::lock_guard guard(locks().mutex);
    api().hsa_amd_memory_unlock(host);
    locks().starts.erase(host);
  }
};

}  // namespace

std::unique_ptr<Memory> allocateOnDevice(const Agent& agent, uint64_t bytes) {
  if (agent.devicePool.handle == agent.hostPool.handle) return allocateOnHost(agent, agent.hostPool, bytes);
  void* start = nullptr;
  const hsa_status_t status = api().hsa_amd_memory_pool_allocate(agent.devicePool, bytes, 0, &start);
  // The second is how the runtime refuses more than the pool could ever hold.
  if (status == HSA_STATUS_ERROR_OUT_OF_RESOURCES || status == HSA_STATUS_ERROR_INVALID_ALLOCATION) return nullptr;
  check(status, "hsa_amd_memory_pool_allocate");
  return std::make_unique<Allocation>(start, false);
}

std::unique_ptr<Memory> allocateOnHost(const Agent& agent, hsa_amd_memory_pool_t pool, uint64_t bytes) {
  void* start = nullptr;
  SUNDA_HSA(hsa_amd_memory_pool_allocate, pool, bytes, 0, &start);
  auto memory = std::make_unique<Allocation>(start, true);
  SUNDA_HSA(hsa_amd_agents_allow_access, 1, &agent.handle, nullptr, start);
  return memory;
}

std::unique_ptr<Memory> lock(const Agent& agent, Range pages) {
  auto* start = reinterpret_cast<std::byte*>(pages.start);
  hsa_agent_t handle = agent.handle;
  void* onAgent = nullptr;
  const std::lock_guard guard(locks().mutex);
  // Plain hsa_amd_memory_lock is coarse-grained: the host would not see a running kernel's atomics.
  if (locks().starts.contains(start) ||
      api().hsa_amd_memory_lock_to_pool(start, pages.size(), &handle, 1, agent.hostPool, 0, &onAgent) !=
          HSA_STATUS_SUCCESS) {
    return nullptr;
  }
  locks().starts.insert(start);
  return std::make_unique<Lock>(reinterpret_cast<uint64_t>(onAgent), start);
}

void grantAccess(const Agent& agent, Range pages) {
  std::array<hsa_amd_svm_attribute_pair_t, 2> attributes{{
      {HSA_AMD_SVM_ATTRIB_GLOBAL_FLAG, HSA_AMD_SVM_GLOBAL_FLAG_FINE_GRAINED},
      {HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE_IN_PLACE, agent.handle.handle},
  }};
  SUNDA_HSA(hsa_amd_svm_attributes_set, reinterpret_cast<void*>(pages.start), pages.size(), attributes.data(),
            attributes.size());
}

}  // namespace sunda::hsa
