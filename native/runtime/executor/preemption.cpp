#include "runtime/executor/preemption.h"

#include <algorithm>

#include "kernel/launch.h"

namespace sunda {
namespace {

using namespace std::chrono_literals;

// A collection's wait: preparation that is nearly done may finish, then the items in hand may, and then there is time
// left to commit within about 20 ms.
constexpr Clock::duration kPreparationGrace = 3ms;
constexpr Clock::duration kItemGrace = 8ms;
/// What of that time a small commit does not need goes to a kernel that can end in it.
constexpr Clock::duration kCommitTime = 10ms;
/// However long the collection has waited, a kernel gets the time to do something.
constexpr Clock::duration kLeastKernelTime = 4ms;

// With no collection in sight.
constexpr Clock::duration kSliceTime = 500ms;
constexpr Clock::duration kOverrunTime = 4s;
/// A watchdog may allow as little as two seconds, and the GPU is lost to the process if it fires.
constexpr Clock::duration kWatchedOverrunTime = 1s;

}  // namespace

Clock::duration Preemption::waited() {
  if (!held_.wanted()) return {};
  const auto now = Clock::now();
  Clock::time_point since{};
  return wantedSince_.compare_exchange_strong(since, now) ? Clock::duration{} : now - since;
}

bool Preemption::shouldYield() { return waited() > kPreparationGrace && !forcesProgress(); }

uint32_t Preemption::stopFor(const Terms& terms, Clock::duration running) {
  const auto longest = kItemGrace + kCommitTime * std::max(1 - terms.commitLoad, 0.0);
  const bool endsInTime = terms.expected > Clock::duration{} && terms.expected <= longest;
  const bool isLate = endsInTime ? waited() > longest : waited() > kItemGrace;
  if (running > (hasWatchdog_ ? kWatchedOverrunTime : kOverrunTime) || (isLate && running > kLeastKernelTime))
    return Control::kLeaveNow;
  if (terms.allOrNothing) return running > kSliceTime && !terms.smallest ? Control::kLeaveNow : 0;
  // Running for as long as the preparation took keeps half of the time useful, however often the program collects.
  const bool repaid = running > std::min(terms.preparation + 200us, kLeastKernelTime - 1ms);
  return running > kSliceTime || (held_.wanted() && repaid) ? Control::kTakeNoMore : 0;
}

}  // namespace sunda
