#include "runtime/executor/group_choice.h"

#include <bit>

namespace sunda {
namespace {

/// Up to so many waves of groups, one thread an item would leave most of the device idle.
constexpr int64_t kWavesIfUntried = 2;
/// The other form may be quicker within this factor of that size.
constexpr int64_t kDoubtfulFactor = 8;
/// It may also be tens of times slower, which so many slices make up for.
constexpr int64_t kSlicesBeforeTrial = 128;

}  // namespace

bool GroupChoice::choose(int64_t items, int64_t groupsAtOnce) {
  if (groupsAtOnce == 0) return false;
  const int64_t bound = kWavesIfUntried * groupsAtOnce;
  bool inGroups = items <= bound;
  const bool isDoubtful = items * kDoubtfulFactor > bound && items < bound * kDoubtfulFactor;
  const Times& times = bySize_.at(std::bit_width<uint64_t>(items));
  if (isDoubtful && times.slices >= kSlicesBeforeTrial) inGroups = times.nanosPerItem[1] < times.nanosPerItem[0];
  return inGroups && failures_.take(1) == 0;
}

void GroupChoice::ran(bool inGroups, int64_t items, std::chrono::nanoseconds time) {
  if (inGroups) failures_.succeeded();
  Times& times = bySize_.at(std::bit_width<uint64_t>(items));
  times.slices++;
  double& least = times.nanosPerItem.at(inGroups ? 1 : 0);
  const double nanos = static_cast<double>(time.count()) / static_cast<double>(items);
  if (least == 0 || nanos < least) least = nanos;
}

}  // namespace sunda
