#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/dispatch/jvm.h"

namespace sunda {

/// Handles to all that a kernel's arguments start from, and to the classes that it depends on. Made without the GC
/// lock.
class ArgumentRoots {
 public:
  /// Nothing if one of the kernel's classes has been unloaded or redefined.
  [[nodiscard]] static std::optional<ArgumentRoots> hold(const KernelInfo& info, Object work, Classes& classes);

  /// The arguments' values. Nothing if one is not as the kernel expects, or if volatile ones keep changing.
  [[nodiscard]] std::optional<std::vector<uint64_t>> read(Jvm& jvm, const GcLock::Held& held) const;

 private:
  explicit ArgumentRoots(const KernelInfo& info) : info_(&info), objects_(info.arguments.size()) {}

  [[nodiscard]] std::optional<std::vector<uint64_t>> readOnce(Jvm& jvm, const GcLock::Held& held) const;

  const KernelInfo* info_;
  std::vector<Object> objects_;  ///< By argument.
};

}  // namespace sunda
