// Global memory as one dispatch sees it: every address is checked against the GPU's page table.
#pragma once

#include <optional>
#include <vector>

#include "driver/page_table.h"
#include "gfx90a/instruction.h"

namespace sim {

class Memory {
 public:
  explicit Memory(u32 node) : node_(node) {}

  [[nodiscard]] u32 node() const { return node_; }

  /// Throws IllegalOperation if there is none.
  const Mapping& mappingAt(u64 address) {
    if (address - last_.start >= last_.end - last_.start) last_ = lookUp(address);
    return last_;
  }

  [[nodiscard]] std::byte* at(u64 address, u64 size, bool write) {
    const Mapping& mapping = mappingAt(address);
    std::byte* bytes = mapping.bytes + (address - mapping.start);
    if (address + size > mapping.end || (write && !mapping.writable)) checkRest(address, size, write);
    return bytes;
  }

 private:
  Mapping lookUp(u64 address);
  void checkRest(u64 address, u64 size, bool write);

  u32 node_;
  Mapping last_;
  std::vector<Mapping> known_;
  std::optional<ProcessMemory> process_;
};

}  // namespace sim
