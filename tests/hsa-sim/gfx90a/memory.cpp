#include "gfx90a/memory.h"

#include <fmt/format.h>

namespace sim {

Mapping Memory::lookUp(u64 address) {
  for (const Mapping& mapping : known_) {
    if (mapping.start <= address && address < mapping.end) return mapping;
  }
  const auto mapping = findMapping(node_, address, process_);
  if (!mapping) throw IllegalOperation(fmt::format("{:#x} is outside mapped memory", address));
  return known_.emplace_back(*mapping);
}

void Memory::checkRest(u64 address, u64 size, bool write) {
  const Mapping first = mappingAt(address);
  if (write && !first.writable) throw IllegalOperation(fmt::format("{:#x} is read-only", address));
  if (address + size <= first.end) return;
  if (at(first.end, address + size - first.end, write) != first.bytes + (first.end - first.start)) {
    throw IllegalOperation(fmt::format("the access at {:#x} runs from one allocation into another", address));
  }
}

}  // namespace sim
