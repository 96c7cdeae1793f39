// The command processor: one thread for each AQL queue.
#include <fmt/format.h>
#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>
#include <hsakmt.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <span>
#include <thread>
#include <utility>

#include "driver/events.h"
#include "gfx90a/dispatch.h"
#include "machine.h"

namespace sim {
namespace {

using namespace std::chrono_literals;
using Packet = hsa_kernel_dispatch_packet_t;

// The values by which firmware and runtime talk through a queue's signals.
constexpr int64_t kNeedsScratch = 1;
constexpr int64_t kDoneWithScratch = 512;
constexpr int64_t kIllegalInstruction = 1 << 3;

/// Counts the runtime's orders to empty the instruction caches, which it gives whenever it has loaded code.
std::atomic<uint64_t> codeVersion = 0;
/// Counts the dispatches of loaded kernels on all queues; the runtime's own copies are not among them.
std::atomic<uint64_t> dispatches = 0;

template <class T>
std::atomic_ref<T> atomic(const volatile T& value) {
  return std::atomic_ref(const_cast<T&>(value));
}

std::atomic_ref<int64_t> valueOf(hsa_signal_t signal) {
  return atomic(reinterpret_cast<amd_signal_t*>(signal.handle)->value);
}

uint32_t field(uint16_t header, int start, int width) { return header >> start & ((1 << width) - 1); }

class Queue {
 public:
  Queue(uint32_t node, std::span<Packet> ring, HsaEvent* errorEvent, HsaQueueResource& resource)
      : node_(node),
        ring_(ring),
        state_(*reinterpret_cast<amd_queue_t*>(resource.QueueRptrValue - offsetof(amd_queue_t, read_dispatch_id))),
        errorEvent_(errorEvent),
        errorReason_(resource.ErrorReason) {
    resource.QueueId = reinterpret_cast<HSA_QUEUEID>(this);
    resource.Queue_DoorBell_aql = &doorbell_;
    thread_ = std::jthread([this](const std::stop_token& destroyed) {
      destroyed_ = destroyed;
      while (serveOne()) {
      }
    });
  }

 private:
  /// A doorbell is a plain store, so there is nothing to block on. False if the queue is destroyed first.
  template <class Condition>
  bool await(Condition condition) const {
    for (auto pause = 20us; !condition(); pause = std::min(pause + pause / 8, 2000us)) {
      if (destroyed_.stop_requested()) return false;
      std::this_thread::sleep_for(pause);
    }
    return true;
  }

  /// False if the queue has stopped for good.
  bool serveOne() {
    const uint64_t index = state_.read_dispatch_id;
    Packet& packet = ring_[index % ring_.size()];
    const auto type = [&] {
      return field(atomic(packet.header), HSA_PACKET_HEADER_TYPE, HSA_PACKET_HEADER_WIDTH_TYPE);
    };
    if (!await([&] { return atomic(doorbell_) + 1 > index && type() != HSA_PACKET_TYPE_INVALID; })) return false;
    if (atomic(doorbell_) >= atomic(state_.write_dispatch_id))
      violation("the doorbell names a packet not yet reserved");

    switch (type()) {
      case HSA_PACKET_TYPE_KERNEL_DISPATCH:
        if (!dispatch(packet)) return false;
        break;
      case HSA_PACKET_TYPE_BARRIER_AND:
        for (const hsa_signal_t signal : reinterpret_cast<hsa_barrier_and_packet_t&>(packet).dep_signal) {
          if (signal.handle != 0 && !await([&] { return valueOf(signal) == 0; })) return false;
        }
        break;
      case HSA_PACKET_TYPE_VENDOR_SPECIFIC: ++codeVersion; break;
      default: violation(fmt::format("a packet has the unknown type {}", type()));
    }

    const hsa_signal_t completion = packet.completion_signal;
    atomic(packet.header) = HSA_PACKET_TYPE_INVALID;
    atomic(state_.read_dispatch_id) = index + 1;
    if (completion.handle != 0) {
      --valueOf(completion);
      interrupt(completion.handle);
    }
    return true;
  }

  bool dispatch(const Packet& packet) {
    if (field(packet.header, HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE, 2) != HSA_FENCE_SCOPE_SYSTEM ||
        field(packet.header, HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE, 2) != HSA_FENCE_SCOPE_SYSTEM) {
      violation("a dispatch's fences must have system scope, or host and kernel may see stale memory");
    }
    if (packet.private_segment_size > state_.scratch_wave64_lane_byte_size && !askRuntime(kNeedsScratch)) return false;
    if (const uint64_t version = codeVersion; std::exchange(codeVersion_, version) != version) code_.clear();

    Dispatch kernel(node_, packet, state_, code_);
    if (!kernel.isRuntimesOwn() && ++dispatches == machine().faultAt && inject(kernel)) return false;
    while (kernel.advance()) {
      if (destroyed_.stop_requested()) return false;
    }
    if (machine().trace) {
      fmt::print(stderr, "hsa-sim: node {} ran {} on {} threads, {} instructions\n", node_,
                 kernel.isRuntimesOwn() ? "a copy" : "a kernel", packet.grid_size_x, kernel.instructions());
    }
    return (state_.queue_properties & AMD_QUEUE_PROPERTIES_USE_SCRATCH_ONCE) == 0 || askRuntime(kDoneWithScratch);
  }

  bool askRuntime(int64_t request) {
    const hsa_signal_t signal = state_.queue_inactive_signal;
    valueOf(signal) = request;
    interrupt(signal.handle);
    return await([&] { return valueOf(signal) == 0; });
  }

  /// Fails the dispatch if that was asked for, after part of its work, as a real fault would.
  bool inject(Dispatch& kernel) {
    using enum Machine::Fault;
    const Machine::Fault fault = machine().fault;
    if (fault != QueueError && fault != MemoryFault && fault != Hang) return false;
    kernel.advance();
    if (fault == MemoryFault) reportMemoryFault(node_, 0xbad000);
    if (fault == QueueError) {
      atomic(*errorReason_) = kIllegalInstruction;
      hsaKmtSetEvent(errorEvent_);
    }
    return true;
  }

  uint32_t node_;
  std::span<Packet> ring_;
  amd_queue_t& state_;
  HsaEvent* errorEvent_;
  volatile HSAint64* errorReason_;
  uint64_t doorbell_ = UINT64_MAX;  ///< The index of the last packet announced.
  Code code_;
  uint64_t codeVersion_ = 0;
  std::stop_token destroyed_;
  std::jthread thread_;
};

}  // namespace
}  // namespace sim

HSAKMT_STATUS hsaKmtCreateQueue(HSAuint32 node, HSA_QUEUE_TYPE type, HSAuint32, HSA_QUEUE_PRIORITY, void* ring,
                                HSAuint64 bytes, HsaEvent* errorEvent, HsaQueueResource* resource) {
  // With no DMA engines, the runtime copies with kernels of its own.
  if (type != HSA_QUEUE_COMPUTE_AQL) return HSAKMT_STATUS_NOT_SUPPORTED;
  new sim::Queue(node, {static_cast<sim::Packet*>(ring), bytes / sizeof(sim::Packet)}, errorEvent, *resource);
  return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtDestroyQueue(HSA_QUEUEID id) {
  if (sim::machine().trace) fmt::print(stderr, "hsa-sim: a queue was stopped\n");
  delete reinterpret_cast<sim::Queue*>(id);
  return HSAKMT_STATUS_SUCCESS;
}
