#include "driver/process_memory.h"

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>

namespace sim {

ProcessMemory::ProcessMemory() {
  std::ifstream maps("/proc/self/maps");
  Region region;
  char dash = 0;
  std::string rights;
  while (maps >> std::hex >> region.start >> dash >> region.end >> rights) {
    region.writable = rights[1] == 'w';
    if (rights[0] == 'r') regions_.push_back(region);
    maps.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
}

std::optional<ProcessMemory::Region> ProcessMemory::find(uint64_t address) const {
  const auto region = std::ranges::upper_bound(regions_, address, {}, &Region::end);
  return region != regions_.end() && region->start <= address ? std::optional(*region) : std::nullopt;
}

bool ProcessMemory::writable(uint64_t start, uint64_t end) const {
  while (start < end) {
    const auto region = find(start);
    if (!region || !region->writable) return false;
    start = region->end;
  }
  return true;
}

}  // namespace sim
