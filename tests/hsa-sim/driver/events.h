// Interrupts: how a GPU wakes the runtime's threads.
#pragma once

#include <cstdint>

namespace sim {

/// Raises the event of the signal with this handle, if it has one.
void interrupt(uint64_t signal);

/// Raises the event by which the driver reports a page fault that it cannot serve.
void reportMemoryFault(uint32_t node, uint64_t address);

}  // namespace sim
