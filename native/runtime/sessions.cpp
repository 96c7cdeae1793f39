#include "runtime/sessions.h"

#include <atomic>

#include "kernel/profile.h"

namespace sunda {
namespace {

bool acquire(int32_t& count) {
  const std::atomic_ref<int32_t> shared(count);
  for (int32_t seen = shared.load(); seen >= 0 && seen < INT32_MAX;) {
    if (shared.compare_exchange_weak(seen, seen + 1)) return true;
  }
  return false;
}

}  // namespace

HeldSessions::HeldSessions(const KernelInfo& info, std::span<const uint64_t> arguments, const Gate::Pass& /*pass*/) {
  counts_.reserve(info.footprint.regions.size());
  for (const Footprint::Region& region : info.footprint.regions) {
    if (!region.session) continue;
    const uint64_t address = info.layout.heapBase + arguments[region.session->argument] + region.session->offset;
    auto* count = reinterpret_cast<int32_t*>(address);  // NOLINT(performance-no-int-to-ptr)
    if (!acquire(*count)) {
      release();
      throw Declined("it uses a memory segment that has been closed");
    }
    counts_.push_back(count);
  }
}

void HeldSessions::release() {
  for (int32_t* count : counts_) std::atomic_ref<int32_t>(*count)--;
}

}  // namespace sunda
