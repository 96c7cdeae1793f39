#include "hsa/hardware_queue.h"

#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#include "hsa/api.h"

namespace sunda::hsa {
namespace {

/// The fences are what makes the host's writes visible to the kernel, and the kernel's to the host.
constexpr uint32_t kDispatchHeader = HSA_PACKET_TYPE_KERNEL_DISPATCH << HSA_PACKET_HEADER_TYPE |
                                     1 << HSA_PACKET_HEADER_BARRIER |
                                     HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                                     HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
constexpr uint32_t kOneDimension = 1 << HSA_KERNEL_DISPATCH_PACKET_SETUP_DIMENSIONS;

struct Shelf {
  std::mutex mutex;
  std::multimap<uint64_t, HardwareQueue*> idleByAgent;
  /// The runtime may still report an error to them.
  std::vector<HardwareQueue*> stopped;
};

Shelf& shelf() {
  static Shelf& all = *new Shelf;  // Daemon threads may use it during exit.
  return all;
}

HardwareQueue* takeIdle(hsa_agent_t agent) {
  const std::lock_guard lock(shelf().mutex);
  const auto idle = shelf().idleByAgent.extract(agent.handle);
  return idle ? idle.mapped() : nullptr;
}

void onQueueError(hsa_status_t status, hsa_queue_t* /*queue*/, void* error) {
  *static_cast<std::atomic<hsa_status_t>*>(error) = status;
}

}  // namespace

HardwareQueue::HardwareQueue(hsa_agent_t agent) : agent_(agent) {
  uint32_t packets = 0;
  SUNDA_HSA(hsa_agent_get_info, agent, HSA_AGENT_INFO_QUEUE_MIN_SIZE, &packets);
  SUNDA_HSA(hsa_queue_create, agent, packets, HSA_QUEUE_TYPE_MULTI, onQueueError, &error_, UINT32_MAX, UINT32_MAX,
            &queue_);
}

HardwareQueue::Loan HardwareQueue::borrow(const Agent& agent, hsa_amd_queue_priority_t priority) {
  HardwareQueue* idle = takeIdle(agent.handle);
  Loan loan(idle != nullptr ? idle : new HardwareQueue(agent.handle));
  SUNDA_HSA(hsa_amd_queue_set_priority, loan->queue_, priority);
  return loan;
}

void HardwareQueue::GiveBack::operator()(HardwareQueue* queue) const {
  const bool reusable = queue->idle_ && queue->error_ == HSA_STATUS_SUCCESS;
  if (!reusable) api().hsa_queue_inactivate(queue->queue_);
  const std::lock_guard lock(shelf().mutex);
  if (reusable) {
    shelf().idleByAgent.emplace(queue->agent_.handle, queue);
  } else {
    shelf().stopped.push_back(queue);
  }
}

// The packet processor may read a packet as soon as its header is valid, so that comes last, in one store.
void HardwareQueue::publish(const hsa_kernel_dispatch_packet_t& packet) {
  idle_ = false;
  const uint64_t index = api().hsa_queue_add_write_index_relaxed(queue_, 1);
  auto* slot = reinterpret_cast<uint32_t*>(static_cast<hsa_kernel_dispatch_packet_t*>(queue_->base_address) +
                                           index % queue_->size);
  std::memcpy(slot + 1, reinterpret_cast<const uint32_t*>(&packet) + 1, sizeof packet - sizeof *slot);
  std::atomic_ref(*slot).store(kDispatchHeader | kOneDimension << 16, std::memory_order_release);
  api().hsa_signal_store_screlease(queue_->doorbell_signal, static_cast<hsa_signal_value_t>(index));
}

}  // namespace sunda::hsa
