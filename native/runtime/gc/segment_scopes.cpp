#include "runtime/gc/segment_scopes.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "kernel/profile.h"

namespace sunda {
namespace {

/// All are under the GC lock, so their sessions stand still for whoever has the lock. That lock also orders a slice and
/// a close: either the slice sees the mark, or the close sees the slice.
struct Holders {
  std::mutex mutex;
  std::vector<const SegmentScopes*> all;
};

Holders& holders() {
  static auto& instance = *new Holders;
  return instance;
}

}  // namespace

SegmentScopes::SegmentScopes(const KernelInfo& info, std::span<const uint64_t> arguments,
                             const GcLock::Held& /*pass*/) {
  for (const Footprint::Region& region : info.footprint.regions) {
    if (!region.session) continue;
    const uint64_t address = info.layout.heapBase + arguments[region.session->argument] + region.session->offset;
    counts_.push_back(reinterpret_cast<int32_t*>(address));  // NOLINT(performance-no-int-to-ptr)
  }
  if (counts_.empty()) return;
  const std::lock_guard lock(holders().mutex);
  if (isAnyClosed()) throw Declined("it uses a memory segment that has been closed");
  holders().all.push_back(this);
}

SegmentScopes::~SegmentScopes() {
  if (counts_.empty()) return;
  const std::lock_guard lock(holders().mutex);
  std::erase(holders().all, this);
}

bool SegmentScopes::isAnyClosed() const {
  return std::ranges::any_of(counts_, [](int32_t* count) { return std::atomic_ref(*count) < 0; });
}

void SegmentScopes::awaitRelease(GcLock& gcLock) {
  std::unique_lock lock(holders().mutex);
  if (std::ranges::none_of(holders().all, &SegmentScopes::isAnyClosed)) return;
  lock.unlock();
  gcLock.beginCollection();
  gcLock.endCollection();
}

}  // namespace sunda
