// The simulated GPU with the test kernels loaded, below Sunda's own compiler and runtime.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "hsa/channel.h"
#include "hsa/executable.h"

namespace sunda::hsa::test {

[[nodiscard]] std::string relocatableKernels();

/// Words that both the host and the GPU can reach.
struct Words {
  std::unique_ptr<Memory> memory;
  std::span<uint64_t> cells;

  [[nodiscard]] uint64_t address() const { return memory->address; }
};

struct Gpu {
  explicit Gpu(size_t number = 0);

  /// Zeroed.
  [[nodiscard]] Words words(size_t count) const;
  void run(const std::string& kernel, uint32_t threads, const std::vector<uint64_t>& arguments);

  Agent agent;
  Executable executable;
  Channel channel;
};

}  // namespace sunda::hsa::test
