#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "hsa/agent.h"
#include "runtime/device/driver.h"

namespace sunda::hsa {

/// How kernels get at the heap.
enum class HeapAccess : uint8_t {
  Mirror,
  Direct,            ///< The agent sees all of the process's memory.
  GrantedWhole,      ///< SVM attributes, set once.
  GrantedFootprint,  ///< SVM attributes, set for each slice.
  Locked,            ///< Locked once, perhaps at another address.
};

/// Throws DeviceError if LLVM lacks the agent's instruction set.
[[nodiscard]] std::unique_ptr<Driver> makeDriver(std::string name, const Agent& agent, const HeapRange& heap,
                                                 HeapAccess access);

}  // namespace sunda::hsa
