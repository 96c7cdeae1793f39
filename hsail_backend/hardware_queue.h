#pragma once

#include <atomic>
#include <memory>

#include "hsa/agent.h"

namespace sunda::hsa {

/// An AQL queue. None is ever destroyed: hsa_queue_destroy and the runtime's event thread wait on one event, and in
/// ROCm 5 the thread can take the wake-up that was meant for the caller, who then waits for good.
class HardwareQueue {
 public:
  /// Keeps an idle queue for the next borrower, and stops any other.
  struct GiveBack {
    void operator()(HardwareQueue* queue) const;
  };
  using Loan = std::unique_ptr<HardwareQueue, GiveBack>;

  [[nodiscard]] static Loan borrow(const Agent& agent, hsa_amd_queue_priority_t priority);

  void publish(const hsa_kernel_dispatch_packet_t& packet);
  /// Says that the last packet has completed.
  void markIdle() { idle_ = true; }
  [[nodiscard]] hsa_status_t error() const { return error_; }

 private:
  explicit HardwareQueue(hsa_agent_t agent);

  const hsa_agent_t agent_;
  hsa_queue_t* queue_ = nullptr;
  std::atomic<hsa_status_t> error_ = HSA_STATUS_SUCCESS;
  bool idle_ = true;
};

}  // namespace sunda::hsa
