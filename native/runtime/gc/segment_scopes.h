#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernel/kernel_info.h"
#include "runtime/gc/gc_lock.h"

namespace sunda {

/// Keeps the memory segments of a slice from being freed. The JDK marks an arena as closed, waits for the threads that
/// are in the middle of an access, and only then frees its memory. The agent adds `awaitRelease` to that wait. Must not
/// outlive the pass.
class SegmentScopes {
 public:
  /// Throws Declined if one has been closed.
  SegmentScopes(const KernelInfo& info, std::span<const uint64_t> arguments, const GcLock::Held& held);
  ~SegmentScopes();
  SegmentScopes(const SegmentScopes&) = delete;
  SegmentScopes& operator=(const SegmentScopes&) = delete;

  /// Without the GC lock. Returns once no slice holds a session that was marked as closed before. If one does, slices
  /// end as they do for a collection.
  static void awaitRelease(GcLock& gcLock);

 private:
  [[nodiscard]] bool isAnyClosed() const;

  std::vector<int32_t*> counts_;
};

}  // namespace sunda
