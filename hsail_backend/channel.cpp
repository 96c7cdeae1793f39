#include "hsa/channel.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "hsa/memory.h"
#include "kernel/launch.h"

namespace sunda::hsa {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

}  // namespace

Channel::Channel(const Agent& agent, hsa_amd_queue_priority_t priority)
    : agent_(agent), queue_(HardwareQueue::borrow(agent, priority)) {
  uint64_t frequency = 0;
  SUNDA_HSA(hsa_system_get_info, HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &frequency);
  ticksPerMillisecond_ = frequency / 1000;
  SUNDA_HSA(hsa_signal_create, 0, 0, nullptr, &done_.value);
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
  queue_->publish({.workgroup_size_x = kBlockThreads,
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
  const hsa_signal_value_t value = api().hsa_signal_wait_scacquire(done_.value, HSA_SIGNAL_CONDITION_LT, 1,
                                                                   ticksPerMillisecond_, HSA_WAIT_STATE_BLOCKED);
  if (value < 0) throw DeviceError("a copy to or from the GPU failed");
  return value == 0;
}

void Channel::checkHealth() const {
  if (const auto fault = gpuFault()) throw DeviceError(*fault);
  if (!queue_) throw DeviceError("the GPU's queue was stopped");
  if (queue_->error() != HSA_STATUS_SUCCESS) throw DeviceError("the GPU's queue failed: " + describe(queue_->error()));
}

void Channel::await(const std::function<void()>& tick, std::chrono::nanoseconds preemption) {
  try {
    for (auto last = Clock::now(); !finishesSoon();) {
      checkHealth();
      if (tick) tick();
      // Time in which this process was suspended does not count.
      const auto now = Clock::now();
      preemption -= std::min<Clock::duration>(now - std::exchange(last, now), 100ms);
      if (preemption < 0ns) throw DeviceError("the GPU does not answer");
    }
    if (queue_) queue_->markIdle();
  } catch (...) {
    queue_.reset();
    throw;
  }
}

}  // namespace sunda::hsa
