// A GPU's view of memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "driver/process_memory.h"

namespace sim {

/// GPU addresses that are alike, and where their bytes really are.
struct Mapping {
  uint64_t start = 0;
  uint64_t end = 0;
  std::byte* bytes = nullptr;
  bool writable = true;
  bool onHost = true;
  /// Coherent with the host while a kernel runs, and not only when it starts and ends.
  bool fineGrained = true;
  bool executable = false;
  bool forArguments = false;
};

/// What `node` reaches at `address`. Fills `process` when it first needs to know the host's own mappings.
[[nodiscard]] std::optional<Mapping> findMapping(uint32_t node, uint64_t address,
                                                 std::optional<ProcessMemory>& process);

}  // namespace sim
