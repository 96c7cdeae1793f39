// What the policy keeps of its measurements and of its devices, and how it reports them.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/policy/policy.h"
#include "runtime/support/bus_speed.h"

namespace sunda {
namespace {

/// Work that has changed by this factor leaves the others' measurements in doubt.
constexpr double kChangeOfWork = 2;

}  // namespace

void Policy::addTarget(CompilePolicy::TargetInfo target) {
  const std::lock_guard lock(mutex_);
  compilePolicy_.addTarget(std::move(target));
}

void Policy::needsPreparing(Target target, bool hasKernel) {
  const std::lock_guard lock(mutex_);
  compilePolicy_.needsPreparing(target, hasKernel);
}

void Policy::prepared(Target target, uint64_t memoryBytes, bool hasNewKernel) {
  const std::lock_guard lock(mutex_);
  compilePolicy_.prepared(target, memoryBytes, hasNewKernel);
  if (!hasNewKernel) return;
  // An earlier kernel's times say nothing about this one.
  for (auto& [sizeClass, sized] : classes_) {
    if (sized.lastItems > 0 && (sized.announced & setOf(target)) == 0) models_[setOf(target)].forget(sized.lastItems);
    Record& record = sized.records[setOf(target)];
    record.runs = 0;
    record.retryAtCall = 0;
    sized.baselineTargets = 0;
  }
}

bool Policy::continuesSearch(double bytesPerItem) {
  const std::lock_guard lock(mutex_);
  leastBytesPerItem_ = bytesPerItem;
  lastNeed_.bus = bytesPerItem * lastNeed_.items / kUnmeasuredBusSpeed;
  if (!CompilePolicy::isBusBound(lastNeed_)) return true;
  compilePolicy_.postponeSearch();
  observer_.trace(
      fmt::format("opens no GPU: {:.0f} items take {:.3f} ms now, and their bytes alone would take {:.3f} ms",
                  lastNeed_.items, lastNeed_.best / kMillisecond, lastNeed_.bus / kMillisecond));
  return false;
}

void Policy::dismiss(Target target) {
  const std::lock_guard lock(mutex_);
  compilePolicy_.dismiss(target);
}

bool Policy::hasGivenUp() const {
  const std::lock_guard lock(mutex_);
  return compilePolicy_.hasGivenUp();
}

bool Policy::hasDevice() const {
  const std::lock_guard lock(mutex_);
  return compilePolicy_.ready() != setOf(kJvm);
}

bool Policy::preparesForLongCall() const {
  const std::lock_guard lock(mutex_);
  return lastNeed_.jvm >= kShortestPhase;
}

void Policy::ranStock(int64_t items, Time time) {
  if (items < 2) return;
  const std::lock_guard lock(mutex_);
  const auto nanos = static_cast<double>(std::max<int64_t>(time.count(), 1));
  const Remainder call{items, items};
  const Estimate best = fastest(call);
  // The untimed calls are taken to be ordinary ones, even if this one was not.
  const int calls = std::exchange(classOf(items).stockCalls, 1);
  const double untimed = std::min(nanos, timeOf(setOf(kJvm), call).value_or(0)) * (calls - 1);
  addWhole(setOf(kJvm), {.items = real(items), .time = nanos, .work = nanos});
  spend(items, nanos + untimed, calls);
  record(setOf(kJvm), items, nanos, best.targets == setOf(kJvm) ? 0 : nanos - best.time);
}

// A preparation takes a core from the JVM's threads, and the device would be compared with what that leaves.
void Policy::addWhole(TargetSet targets, const Sample& call) {
  CostModel& model = models_[targets];
  const auto items = static_cast<int64_t>(call.items);
  const bool isHindered = targets == setOf(kJvm) && compilePolicy_.isPreparing() && model.knowsWhole(items);
  if (!isHindered || call.time < model.costs(items)->time(call.items)) model.addWhole(call);
}

void Policy::spend(int64_t items, double time, int calls) {
  SizeClass& sized = classOf(items);
  sized.lastItems = items;
  sized.calls += calls;
  sized.items += real(items) * calls;
  sized.spent += time;
  explorationLoss_ = std::max(explorationLoss_ - kTrialFraction * time, 0.0);
  if (timeOf(setOf(kJvm), {items, items}).value_or(0) < kLeastDeviceTime) return;
  spent_ += time;
  calls_ += calls;
}

void Policy::record(TargetSet targets, int64_t items, double time, double loss) {
  SizeClass& sized = classOf(items);
  Record& record = sized.records[targets];
  sized.lastItems = items;
  if (targets == setOf(kJvm)) {
    jvmRuns_++;
    jvmSpent_ += time;
  }
  compilePolicy_.measured(targets);
  record.lastLoss = std::max(loss, 0.0);
  if (record.runs < kWarmUpRuns) explorationLoss_ += record.lastLoss;
  record.runs = std::min(record.runs + 1, 2 * kWarmUpRuns);
  record.spentAtLastRun = sized.spent;
  record.callsAtLastRun = sized.calls;
  record.backoff.succeeded();
  if (record.runs == 2 * kWarmUpRuns && sized.announced == targets) watchWork(targets, items);
  announce(items);
}

void Policy::watchWork(TargetSet targets, int64_t items) {
  if (!models_[targets].knowsWhole(items)) return;
  SizeClass& sized = classOf(items);
  const double work = models_[targets].costs(items)->work.at(real(items)) / real(items);
  if (std::exchange(sized.baselineTargets, targets) != targets || sized.baselineWork <= 0 || work <= 0) {
    sized.baselineWork = work;
    return;
  }
  const double factor = work / sized.baselineWork;
  if (factor < kChangeOfWork && factor * kChangeOfWork > 1) return;
  sized.baselineWork = work;
  bool hasRival = false;
  for (auto& [other, record] : sized.records) {
    if (other == targets || !models_[other].knows(items)) continue;
    models_[other].scaleWork(items, factor);
    record.runs = 0;
    hasRival = true;
  }
  if (!hasRival) return;
  observer_.trace(fmt::format("compares afresh: {} items are now {:.2f} times the work on {}", items, factor,
                              compilePolicy_.nameOf(targets)));
}

// The device is tried again after a back-off, because the cause may lie in the data.
void Policy::failed(Target target, int64_t items, const std::optional<std::string>& reason) {
  SizeClass& sized = classOf(items);
  Record& record = sized.records[setOf(target)];
  record.backoff.failed();
  const int64_t skipped = record.backoff.take(INT64_MAX);
  // The present call has not been counted yet.
  record.retryAtCall = skipped == 0 ? 0 : sized.calls + 1 + skipped;
  if (!reason) return;
  if (fastest({items, items, setOf(target)}).targets == setOf(kJvm)) {
    sized.announced = setOf(kJvm);
    observer_.declined(reason);
  } else {
    observer_.trace(fmt::format("passes over {}: {}", compilePolicy_[target].name, *reason));
  }
}

std::string Policy::describe(TargetSet targets, int64_t items) const {
  const Costs costs = *models_.at(targets).costs(items);
  std::string text =
      fmt::format("{:.3f} ms on {}", costs.time(real(items)) / kMillisecond, compilePolicy_.nameOf(targets));
  if (targets == setOf(kJvm) || !std::has_single_bit(targets)) return text;
  text += fmt::format(" ({:.3f} ms, and {:.3g} ns an item", costs.base.fixed / kMillisecond, costs.base.perItem);
  if (costs.perByte == 0) return text + ")";
  return text + fmt::format(", and {:.3g} ns for each of {:.0f} bytes)", costs.perByte, costs.bytes.at(real(items)));
}

void Policy::announce(int64_t items) {
  const auto jvm = timeOf(setOf(kJvm), {items, items});
  if (!jvm) return;
  const TargetSet targets = *jvm < kLeastDeviceTime ? setOf(kJvm) : fastest({items, items}).targets;
  std::vector<TargetSet> rivals;
  for (const auto& [other, model] : models_) {
    if (other != setOf(kJvm) && (model.knows(items) || other == targets)) rivals.push_back(other);
  }
  if ((rivals.empty() && *jvm >= kLeastDeviceTime) || std::exchange(classOf(items).announced, targets) == targets)
    return;

  std::string why = fmt::format("{} items take {}", items, describe(setOf(kJvm), items));
  for (const TargetSet rival : rivals) why += (rival == rivals.back() ? " and " : ", ") + describe(rival, items);
  if (targets != setOf(kJvm))
    observer_.trace(fmt::format("goes to the device: {}; {} is chosen", why, compilePolicy_.nameOf(targets)));
  if (rivals.empty()) why += ", less than starting a kernel";
  observer_.declined(targets == setOf(kJvm) ? std::optional(why) : std::nullopt);
}

std::vector<Comparison> Policy::comparisons() const {
  const std::lock_guard lock(mutex_);
  std::vector<Comparison> all;
  for (const auto& [sizeClass, sized] : classes_) {
    if (sized.calls == 0) continue;
    Comparison comparison{.items = sized.lastItems, .calls = sized.calls};
    const double items = real(sized.lastItems);
    for (const auto& [targets, model] : models_) {
      const auto costs = model.costs(sized.lastItems);
      if (!costs || (targets != setOf(kJvm) && !model.knows(sized.lastItems))) continue;
      if (targets == sized.announced) comparison.chosen = comparison.entries.size();
      comparison.entries.push_back({compilePolicy_.nameOf(targets), costs->time(items),
                                    model.knowsWhole(sized.lastItems), costs->base.fixed, costs->base.perItem,
                                    costs->perByte, costs->bytes.at(items)});
    }
    if (comparison.entries.size() < 2) continue;
    comparison.saved = comparison.entries.front().time / items * sized.items - sized.spent;
    all.push_back(std::move(comparison));
  }
  return all;
}

}  // namespace sunda
