#include "driver/events.h"

#include <hsa/amd_hsa_signal.h>
#include <hsakmt.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

namespace {

struct Event : HsaEvent {
  uint64_t mailbox = 0;
  bool manualReset = false;
  bool raised = false;
  /// The flags of the threads that are waiting for it.
  std::vector<bool*> waiters;
};

struct Events {
  std::mutex mutex;
  std::condition_variable changed;
  /// By id. None is freed, so that an interrupt may come after its signal is gone, as it may on hardware.
  std::deque<Event> all;

  /// Wakes every thread that is waiting; if there is none, the next that comes does not wait.
  void raise(Event& event) {
    event.raised = event.manualReset || event.waiters.empty();
    for (bool* woken : event.waiters) *woken = true;
    changed.notify_all();
  }
};

Events& events() {
  static Events& instance = *new Events;
  return instance;
}

}  // namespace

namespace sim {

void interrupt(uint64_t signal) {
  const auto& state = *reinterpret_cast<const amd_signal_t*>(signal);
  const uint32_t id = state.event_id;
  const std::lock_guard lock(events().mutex);
  if (state.event_mailbox_ptr != 0 && id < events().all.size()) events().raise(events().all[id]);
}

void reportMemoryFault(uint32_t node, uint64_t address) {
  const std::lock_guard lock(events().mutex);
  for (Event& event : events().all) {
    if (event.EventData.EventType != HSA_EVENTTYPE_MEMORY) continue;
    event.EventData.EventData.MemoryAccessFault = {.NodeId = node,
                                                   .VirtualAddress = address,
                                                   .Failure = {.NotPresent = 1},
                                                   .Flags = HSA_EVENTID_MEMORY_FATAL_PROCESS};
    events().raise(event);
  }
}

}  // namespace sim

HSAKMT_STATUS hsaKmtCreateEvent(HsaEventDescriptor* descriptor, bool manualReset, bool raised, HsaEvent** result) {
  const std::lock_guard lock(events().mutex);
  Event& event = events().all.emplace_back();
  event.EventId = events().all.size() - 1;
  event.EventData.EventType = descriptor->EventType;
  event.EventData.HWData2 = reinterpret_cast<uint64_t>(&event.mailbox);
  event.manualReset = manualReset;
  event.raised = raised;
  *result = &event;
  return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtDestroyEvent(HsaEvent*) { return HSAKMT_STATUS_SUCCESS; }

HSAKMT_STATUS hsaKmtSetEvent(HsaEvent* event) {
  const std::lock_guard lock(events().mutex);
  events().raise(static_cast<Event&>(*event));
  return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtWaitOnMultipleEvents(HsaEvent* handles[], HSAuint32 count, bool all, HSAuint32 milliseconds) {
  if (all && count > 1) return HSAKMT_STATUS_NOT_SUPPORTED;
  std::unique_lock lock(events().mutex);
  bool woken = false;
  for (HsaEvent* handle : std::span(handles, count)) {
    auto& event = static_cast<Event&>(*handle);
    woken |= std::exchange(event.raised, event.raised && event.manualReset);
    event.waiters.push_back(&woken);
  }
  // The runtime rounds short waits down to nothing, and would then spin on a core that the simulated GPU needs.
  events().changed.wait_for(lock, std::chrono::milliseconds(std::max(milliseconds, 1U)), [&] { return woken; });
  for (HsaEvent* handle : std::span(handles, count)) std::erase(static_cast<Event&>(*handle).waiters, &woken);
  return woken ? HSAKMT_STATUS_SUCCESS : HSAKMT_STATUS_WAIT_TIMEOUT;
}

HSAKMT_STATUS hsaKmtWaitOnEvent(HsaEvent* event, HSAuint32 milliseconds) {
  return hsaKmtWaitOnMultipleEvents(&event, 1, false, milliseconds);
}
