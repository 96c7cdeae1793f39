#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <span>

#include "hsa/agent.h"
#include "hsa/executable.h"
#include "hsa/handle.h"
#include "hsa/hardware_queue.h"
#include "runtime/device/driver.h"

namespace sunda::hsa {

/// An AQL queue with one command in flight, a kernel or a copy, which must be awaited before the next. No command waits
/// on the device for another: after a queue error no signal fires again, and it would block a shared engine for good.
class Channel {
 public:
  /// Far longer than a kernel is left to run before it is told to leave.
  static constexpr std::chrono::seconds kPatience{30};

  explicit Channel(const Agent& agent, hsa_amd_queue_priority_t priority = HSA_AMD_QUEUE_PRIORITY_NORMAL);

  /// In workgroups of kBlockThreads.
  void dispatch(const LoadedKernel& kernel, uint32_t threads, std::span<const uint64_t> arguments);
  void copy(Queue::Direction direction, uint64_t target, uint64_t source, uint64_t bytes);

  /// Calls `tick` about once a millisecond. If anything is thrown, the kernel has been stopped, and the channel is
  /// of no more use.
  void await(const std::function<void()>& tick = {}, std::chrono::nanoseconds preemption = kPatience);

 private:
  void begin();
  [[nodiscard]] bool finishesSoon() const;
  void checkHealth() const;

  const Agent& agent_;
  uint64_t ticksPerMillisecond_ = 0;
  std::unique_ptr<Memory> arguments_;
  uint64_t argumentCapacity_ = 0;
  Handle<hsa_signal_t, &Api::hsa_signal_destroy> done_;
  /// Last, so that its waves are stopped before anything that they use is freed.
  HardwareQueue::Loan queue_;
};

}  // namespace sunda::hsa
