// The computer that the simulator presents, as the environment describes it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace sim {

struct Machine {
  enum class Fault : uint8_t { None, QueueError, MemoryFault, Hang, NoMemory, NoSharing };

  struct Gpu {
    bool discrete = false;
  };

  static constexpr uint32_t kComputeUnits = 2;
  static constexpr uint32_t kSimdsPerUnit = 4;
  static constexpr uint32_t kWavesPerSimd = 2;
  static constexpr uint32_t kLdsBytes = 64 * 1024;
  static constexpr uint64_t kLdsAperture = uint64_t{1} << 48;
  static constexpr uint64_t kScratchAperture = uint64_t{2} << 48;

  /// Node 0 is the CPU, and these follow.
  std::vector<Gpu> gpus;
  /// A page fault on the GPU is retried, so that all of the process's memory is accessible by default.
  bool xnack = false;
  /// Pages can be made accessible where they are. Without this, locked memory gets another address on the GPU.
  bool svm = false;
  bool trace = false;

  Fault fault = Fault::None;
  /// Which dispatch fails, counted from one; for NoMemory, the smallest allocation that does.
  uint64_t faultAt = 1;

  [[nodiscard]] const Gpu& gpu(uint32_t node) const { return gpus.at(node - 1); }
};

[[nodiscard]] const Machine& machine();

/// Ends the process. A mistake must not reach the agent as an error, or it would recover and the test would pass.
[[noreturn]] void violation(std::string_view what);

}  // namespace sim
