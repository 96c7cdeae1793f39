// What the operating system has mapped for this process.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace sim {

class ProcessMemory {
 public:
  struct Region {
    uint64_t start = 0;
    uint64_t end = 0;
    bool writable = false;
  };

  /// Takes a snapshot of the readable regions.
  ProcessMemory();

  [[nodiscard]] std::optional<Region> find(uint64_t address) const;
  [[nodiscard]] bool writable(uint64_t start, uint64_t end) const;

 private:
  std::vector<Region> regions_;
};

}  // namespace sim
