#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernel/kernel_info.h"
#include "runtime/gate.h"

namespace sunda {

/// Keeps the memory segments of a slice from being freed, in the way of the JDK's own native calls: an arena whose
/// count is positive refuses to close. Must not outlive the pass.
class HeldSessions {
 public:
  /// Throws Declined if one has been closed.
  HeldSessions(const KernelInfo& info, std::span<const uint64_t> arguments, const Gate::Pass& pass);
  ~HeldSessions() { release(); }
  HeldSessions(const HeldSessions&) = delete;
  HeldSessions& operator=(const HeldSessions&) = delete;

 private:
  void release();

  std::vector<int32_t*> counts_;
};

}  // namespace sunda
