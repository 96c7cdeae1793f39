// Calls of one pipeline, even of one size, may differ in the work of an item. That outdates the times of the targets
// that are not running.
#include "runtime/policy/policy.h"

namespace sunda {

/// Whether the JVM's time may be of calls with more work than a device's sample had. Nothing else would show that.
bool Policy::outdatesJvm(const CostModel& device, int64_t items, const Sample& sample) const {
  const Record* before = device.nearest(items);
  const Record* onJvm = jvm_.find(items);
  if (sample.wasAbandoned) return false;
  if (onJvm == nullptr) {
    return before == nullptr || before->wholes == 0 ||
           2 * sample.work < device.expected(items, sample.items, &Sample::work).value_or(0);
  }
  // A GPU may take as long for few items as for many, but not longer.
  if (before != nullptr && !before->isGuess && (before->wholes == 0 || before->mean.wasAbandoned) &&
      kTrialGrowth * sample.work < before->mean.work * std::min(sample.items / before->mean.items, 1.0))
    return true;
  const bool followsJvm = !device.isMeasured(items) || before->spentAtLastRun <= onJvm->spentAtLastRun;
  return followsJvm && spent_ - onJvm->spentAtLastRun > kMargin * timeOf(setOf(kJvm), {items}) + kShortestPhase;
}

/// Only the chosen target sees that items have come to have more or less work, so the others' times follow its own.
/// But the JVM is not assumed to have got slower: it can be stopped at any time, so trying it costs little.
void Policy::followWork(TargetSet chosen, int64_t items) {
  Record& record = models_[chosen].records.at(sizeClassOf(items));
  if (record.wholes == 0 || record.mean.wasAbandoned || record.mean.work <= 0) return;
  const double work = record.mean.workPerItem();
  const bool isLess = 2 * work < record.mostWork;
  const bool isMore = work > 2 * record.leastWork;
  for (auto& [other, rival] : models_) {
    if (other != chosen && rival.find(items) != nullptr && (isLess || (isMore && other != setOf(kJvm))))
      rival.scaleWork(items, work / (isLess ? record.mostWork : record.leastWork));
  }
  const bool startsOver = isLess || isMore;
  record.leastWork = startsOver ? work : std::min(record.leastWork, work);
  // The JIT makes the JVM's first calls ever quicker.
  if (chosen != setOf(kJvm) || record.wholes > kWarmUpRuns)
    record.mostWork = startsOver ? work : std::max(record.mostWork, work);
}

}  // namespace sunda
