#include "hsa/channel.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "hsa/memory.h"
#include "kernel/launch.h"

namespace sunda::hsa {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr uint64_t kPageBytes = 4096;

/// The fences are what makes the host's writes visible to the kernel, and the kernel's to the host.
constexpr uint32_t kDispatchHeader = HSA_PACKET_TYPE_KERNEL_DISPATCH << HSA_PACKET_HEADER_TYPE |
                                     1 << HSA_PACKET_HEADER_BARRIER |
                                     HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                                     HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
constexpr uint32_t kOneDimension = 1 << HSA_KERNEL_DISPATCH_PACKET_SETUP_DIMENSIONS;

void onQueueError(hsa_status_t status, hsa_queue_t*, void* error) {
  *static_cast<std::atomic<hsa_status_t>*>(error) = status;
}

/// The packet processor may read a packet as soon as its header is valid, so that comes last, in one store.
void publish(hsa_queue_t& queue, const hsa_kernel_dispatch_packet_t& packet) {
  const uint64_t index = api().hsa_queue_add_write_index_relaxed(&queue, 1);
  auto* slot =
      reinterpret_cast<uint32_t*>(static_cast<hsa_kernel_dispatch_packet_t*>(queue.base_address) + index % queue.size);
  std::memcpy(slot + 1, reinterpret_cast<const uint32_t*>(&packet) + 1, sizeof packet - sizeof *slot);
  std::atomic_ref(*slot).store(kDispatchHeader | kOneDimension << 16, std::memory_order_release);
  api().hsa_signal_store_screlease(queue.doorbell_signal, static_cast<hsa_signal_value_t>(index));
}

}  // namespace

Channel::Channel(const Agent& agent, hsa_amd_queue_priority_t priority) : agent_(agent) {
  uint64_t frequency = 0;
  SUNDA_HSA(hsa_system_get_info, HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &frequency);
  ticksPerMillisecond_ = frequency / 1000;
  SUNDA_HSA(hsa_signal_create, 0, 0, nullptr, &done_.value);

  uint32_t packets = 0;
  SUNDA_HSA(hsa_agent_get_info, agent.handle, HSA_AGENT_INFO_QUEUE_MIN_SIZE, &packets);
  hsa_queue_t* queue = nullptr;
  SUNDA_HSA(hsa_queue_create, agent.handle, packets, HSA_QUEUE_TYPE_MULTI, onQueueError, &error_, UINT32_MAX,
            UINT32_MAX, &queue);
  queue_.reset(queue);
  SUNDA_HSA(hsa_amd_queue_set_priority, queue, priority);
}

void Channel::begin() {
  checkHealth();
  api().hsa_signal_store_screlease(done_.value, 1);
}

void Channel::dispatch(const LoadedKernel& kernel, uint32_t threads, std::span<const uint64_t> arguments) {
  if (arguments.size_bytes() != kernel.argumentBytes) {
    throw DeviceError(
        fmt::format("a kernel takes {} bytes of arguments, not {}", kernel.argumentBytes, arguments.size_bytes()));
  }
  if (!arguments_ || argumentCapacity_ < kernel.argumentBytes) {
    const uint64_t capacity = roundUp(kernel.argumentBytes + 1, kPageBytes);
    arguments_ = allocateOnHost(agent_, agent_.argumentPool, capacity);
    argumentCapacity_ = capacity;
  }
  std::ranges::copy(std::as_bytes(arguments), arguments_->host);

  begin();
  publish(*queue_, {.workgroup_size_x = kBlockThreads,
                    .workgroup_size_y = 1,
                    .workgroup_size_z = 1,
                    .grid_size_x = threads,
                    .grid_size_y = 1,
                    .grid_size_z = 1,
                    .private_segment_size = kernel.privateBytes,
                    .group_segment_size = kernel.groupBytes,
                    .kernel_object = kernel.descriptor,
                    .kernarg_address = arguments_->host,
                    .completion_signal = done_.value});
}

void Channel::copy(Queue::Direction direction, uint64_t target, uint64_t source, uint64_t bytes) {
  if (bytes == 0) return;  // The runtime would succeed without a signal.
  const auto targetAgent = direction == Queue::Direction::ToHost ? agent_.host : agent_.handle;
  const auto sourceAgent = direction == Queue::Direction::ToDevice ? agent_.host : agent_.handle;
  begin();
  const hsa_status_t status = api().hsa_amd_memory_async_copy(reinterpret_cast<void*>(target), targetAgent,
                                                              reinterpret_cast<const void*>(source), sourceAgent, bytes,
                                                              0, nullptr, done_.value);
  if (status != HSA_STATUS_SUCCESS) api().hsa_signal_store_screlease(done_.value, 0);
  check(status, "hsa_amd_memory_async_copy");
}

bool Channel::finishesSoon() const {
  return api().hsa_signal_wait_scacquire(done_.value, HSA_SIGNAL_CONDITION_EQ, 0, ticksPerMillisecond_,
                                         HSA_WAIT_STATE_BLOCKED) == 0;
}

void Channel::checkHealth() const {
  if (const auto fault = memoryFault()) throw DeviceError(*fault);
  if (error_ != HSA_STATUS_SUCCESS) throw DeviceError("the GPU's queue failed: " + describe(error_));
  if (!queue_) throw DeviceError("the GPU's queue was stopped");
}

void Channel::await(const std::function<void()>& tick, std::chrono::nanoseconds patience) {
  try {
    for (auto last = Clock::now(); !finishesSoon();) {
      checkHealth();
      if (tick) tick();
      // Time in which this process was suspended does not count.
      const auto now = Clock::now();
      patience -= std::min<Clock::duration>(now - std::exchange(last, now), 100ms);
      if (patience < 0ns) throw DeviceError("the GPU does not answer");
    }
  } catch (...) {
    queue_.reset();
    throw;
  }
}

}  // namespace sunda::hsa
