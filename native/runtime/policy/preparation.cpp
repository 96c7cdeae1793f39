// When a device is opened and a kernel compiled, and what the next run is told of that.
#include <fmt/core.h>

#include "runtime/policy/policy.h"
#include "runtime/support/bus_speed.h"

namespace sunda {
namespace {

// See Lesson::trustedRuns.
constexpr double kClearWin = 1.6;
constexpr int kTrustedRuns = 8;
constexpr double kFewestThreadsOfGpu = 4096;
/// Of the usual wait before a preparation, once gains pay for it.
constexpr double kEarlyShare = 0.3;

/// The driver also holds up the program's threads while it maps memory, and the process's exit.
double openingLoss(double cores) { return kOpenTime / cores + kShortestPhase; }

}  // namespace

void Policy::setTarget(Target target, const std::string& name, bool onHost) {
  const std::lock_guard lock(mutex_);
  members_.resize(std::max<size_t>(members_.size(), target + 1));
  members_[target].name = name;
  members_[target].onHost = onHost;
}

// The assumed speed of a bus is doubted in time like a measurement: it may be faster, or the GPU may work in place.
double Policy::leastTimeOf(Target device, const Remainder& rest) const {
  const double onJvm = timeOf(setOf(kJvm), rest);
  const double leftToJvm = limits_.jvmTimePerItem * real(rest.left) / (budget_.cores * weight_);
  if (members_[device].onHost) return std::max({onJvm / kLargestRatio, leftToJvm, kLeastDeviceTime});
  const double bus = limits_.bytesPerItem * real(rest.left) / kUnmeasuredBusSpeed /
                     std::max(spent_ * kRetrialShare / (kOpenTime / 4), 1.0);
  const double itemOnCore = onJvm < kNever ? onJvm * std::min(budget_.cores * weight_ / real(rest.left), 1.0) : 0;
  return std::max({bus, itemOnCore * kGpuThreadRatio / limits_.threadsPerItem, leftToJvm, kLeastDeviceTime});
}

double Policy::savable(int64_t items, double best, double least) const {
  const double calls = std::min(items_ / real(items), spent_ / best) + 1;
  return std::max(calls, earlier_.calls) * (best - least) * weight_;
}

bool Policy::opensGpu(Target target) const {
  const auto gpus =
      std::count_if(members_.begin(), members_.begin() + target + 1, [](auto& one) { return !one.onHost; });
  return !members_[target].onHost && gpus > budget_.openGpus;
}

double Policy::compileTimeOf(Target target) const {
  const Member& member = members_[target];
  if (member.postponedTime > 0) return member.postponedTime;
  if (member.onHost && earlier_.hasCpuKernel && member.setUpTime == 0) return 2 * kShortestPhase;
  // The CPU device tells early if it will take longer.
  return std::max(compileTime_, member.onHost ? kCompileTime / 2 : kCompileTime);
}

double Policy::setUpLossOf(Target target) const {
  return compileTimeOf(target) / budget_.cores + (opensGpu(target) ? openingLoss(budget_.cores) : 0);
}

// Small parts of a call make a GPU look slow, even if it is chosen.
bool Policy::hasItsChance(Target device, int64_t items, const Choice& choice, double best) const {
  const Member& member = members_[device];
  if (member.preparingSince) return true;
  if (!member.hasKernel || member.wantsKernel || member.failures.hasFailed()) return false;
  const Record* record = models_[setOf(device)].find(items);
  const bool isWarmingUp = record == nullptr || record->warmRuns < kWarmUpRuns;
  const bool isSettled =
      setOf(device) == choice.targets && (member.onHost || models_[choice.targets].knowsWhole(items));
  return isWarmingUp && !isSettled && kMargin * optimisticTimeOf(setOf(device), {items}) < best;
}

// A GPU takes far longer to open than the CPU device to compile for, and may take seconds to warm up and then lose.
// But few heavy items need a trial beside the JVM's threads, which the CPU device would have replaced.
bool Policy::leavesTimeForHost(Target device, int64_t items, const Choice& choice, double best) const {
  if (members_[device].onHost || setOf(device) == choice.targets || budget_.coreShare() < 0.5) return false;
  if (!members_[device].preparingSince) return models_[setOf(device)].find(items) != nullptr;
  const bool needsJvm = best > kOpenTime && real(items) < kTrialGrowth * kFewestThreadsOfGpu;
  return !needsJvm && opensGpu(device) &&
         std::ranges::none_of(members_, [](auto& one) { return one.postponedTime > 0; });
}

Target Policy::due(const Remainder& rest, const Choice& choice) const {
  if (choice.time == kNever || choice.isTrial() || budget_.preparations > budget_.cores / 4) return kJvm;
  // The pipeline around a nested one is tried first, and is measured only once some of these calls have ended.
  const bool awaitsOuter = budget_.preparations > 0 || (spent_ * weight_ < kJitWarmUp && earlier_.calls == 0);
  if (weight_ < 1 && real(rest.items) < kFewestThreadsOfGpu && awaitsOuter) return kJvm;
  const double best = choice.time * real(rest.items) / real(rest.left);
  bool awaitsGpu = false;
  for (Target target = kJvm + 1; target < members_.size(); target++) {
    if (!hasItsChance(target, rest.items, choice, best)) continue;
    if (!leavesTimeForHost(target, rest.items, choice, best)) return kJvm;
    awaitsGpu = true;
  }
  Target onHost = kJvm;
  bool hasGpu = false;
  // The less a GPU gains, the more threads it takes to show that it is well used.
  const double gain = std::clamp(timeOf(setOf(kJvm), {rest.items}) / best / kTrialGrowth, 1 / kTrialGrowth, 1.0);
  const bool fillsGpu = real(rest.items) * limits_.threadsPerItem * gain >= kFewestThreadsOfGpu;
  for (Target target = kJvm + 1; target < members_.size(); target++) {
    const Member& member = members_[target];
    if (member.isUseless) continue;
    const bool isFurther = member.setUpTime == 0 && (member.onHost ? isGpu(choice.targets) && fillsGpu : hasGpu);
    hasGpu = hasGpu || !member.onHost;
    if (awaitsGpu && !member.onHost) continue;
    // A device seldom beats a GPU that is well used. A nested pipeline waits, so that the one around it is tried first.
    const double setUp = std::max(member.setUpTime, compileTimeOf(target)) * (isFurther ? kTrialGrowth : 1);
    const double cost = setUp + (weight_ < 1 ? std::max(setUp, kCompileTime) : 0);
    const double saving = savable(rest.items, best, leastTimeOf(target, {rest.items}));
    const double needed = setUpLossOf(target) + kShortestPhase;
    // What other pipelines have gained pays for compiling while the JIT is still at work, and for less promise.
    const double patience = jvm_.coldTime > 0 && budget_.balance > kTrialGrowth * needed ? kEarlyShare : 1;
    const bool isWarm = jvm_.coldTime <= (1 - patience) * kJitWarmUp || earlier_.mayWin.at(member.onHost);
    if (!member.wantsKernel || !isWarm || spent_ < earlier_.rest.at(member.onHost)) continue;
    const bool isDue = saving > patience * cost && needed <= budget_.available(ahead(choice.time));
    if (isDue && !member.onHost) return target;
    if (isDue) onHost = target;
    // The CPU device would use up the time and the budget that a GPU will soon need.
    if (!member.onHost && !isFurther && budget_.expectsGpu && !earlier_.mayWin[1] && kTrialGrowth * saving > cost &&
        needed <= budget_.available(choice.time + 4 * kOpenTime))
      return kJvm;
  }
  return onHost;
}

void Policy::beginPreparing(Target target, int64_t items, double left) {
  Member& member = members_[target];
  member.preparingSince = budget_.now();
  budget_.fullSpeedUntil = budget_.now() + (budget_.available(ahead(left)) - kShortestPhase) * budget_.cores;
  budget_.lose(member.charged = setUpLossOf(target));
  budget_.preparations++;
  preparedItems_ = items;
  observer_.trace(fmt::format("prepares {}: calls have taken {:.1f} ms, and one takes about {:.3f} ms on the JVM",
                              member.name, spent_ / kMillisecond, timeOf(setOf(kJvm), {items}) / kMillisecond));
}

void Policy::prepared(Target target, Outcome outcome, double cpuTime) {
  const std::lock_guard lock(mutex_);
  Member& member = members_.at(target);
  const bool hasOpened = outcome == Outcome::NewKernel && opensGpu(target);
  const double loss = cpuTime / budget_.cores + (hasOpened ? openingLoss(budget_.cores) : 0);
  if (std::exchange(member.preparingSince, std::nullopt) && --budget_.preparations == 0)
    budget_.fullSpeedUntil = std::min<double>(budget_.fullSpeedUntil, budget_.now());
  budget_.lose(loss - std::exchange(member.charged, 0));
  budget_.openGpus += hasOpened ? 1 : 0;
  member.setUpLoss += loss;
  if (outcome == Outcome::Postponed) return;
  compileTime_ = cpuTime;
  member.postponedTime = 0;
  member.setUpTime += compileTimeOf(target);
  member.isUseless = member.isUseless || outcome == Outcome::Useless;
  member.hasKernel = !member.isUseless;
  member.wantsKernel = false;
  if (outcome != Outcome::NewKernel) return;
  // An earlier kernel's times say little about this one.
  member.retryAtCall = 0;
  member.failures.succeeded();
  std::erase_if(models_[setOf(target)].records,
                [&](const auto& record) { return classes_[record.first].chosen != setOf(target); });
}

void Policy::postpone(Target target, double compileTime) {
  const std::lock_guard lock(mutex_);
  Member& member = members_.at(target);
  member.postponedTime = compileTime;
  observer_.trace(fmt::format("puts off {}: its kernel would take about {:.0f} ms to compile", member.name,
                              compileTime / kMillisecond));
}

void Policy::needsPreparing(Target target, bool keepsPresent) {
  const std::lock_guard lock(mutex_);
  Member& member = members_.at(target);
  member.wantsKernel = true;
  member.hasKernel = member.hasKernel && keepsPresent;
}

bool Policy::isWorthPreparing(Target target, const KernelLimits& limits) {
  const std::lock_guard lock(mutex_);
  const bool onHost = members_.at(target).onHost;
  if (!onHost) limits_ = limits;
  limits_.jvmTimePerItem = limits.jvmTimePerItem;
  const Remainder call{preparedItems_};
  const double best = fastest(call, candidates(call)).time;
  const double least = leastTimeOf(target, call);
  if (least < best) return true;
  observer_.trace(fmt::format("{}: {} items take {:.3f} ms now, and would take {:.3f} ms there at least",
                              onHost ? "passes over cpu" : "opens no GPU", call.items, best / kMillisecond,
                              least / kMillisecond));
  return false;
}

bool Policy::preparesForLongCall() const {
  const std::lock_guard lock(mutex_);
  return preparedItems_ > 0 && timeOf(setOf(kJvm), {preparedItems_}) >= kShortestPhase;
}

Policy::Allowance Policy::allowanceOf(Target target) const {
  const std::lock_guard lock(mutex_);
  Allowance allowance{budget_.fullSpeedUntil - budget_.now(), budget_.coreShare()};
  if (!members_.at(target).onHost) return allowance;
  // Beside other preparations, only a kernel that is soon ready is of use.
  if (const int all = budget_.preparations; all > 1)
    allowance = {std::min(allowance.atFullSpeed, kCompileTime), allowance.coreShare / all};
  // Where cores are few, even a thread of low priority delays the short calls of a pool that needs them all.
  allowance.mayPutOff = allowance.coreShare < 0.5 && !earlier_.hasCpuKernel;
  return allowance;
}

bool Policy::hasMeasuredJvm() const {
  const std::lock_guard lock(mutex_);
  return !jvm_.records.empty();
}

bool Policy::hasDevice() const {
  const std::lock_guard lock(mutex_);
  return std::any_of(members_.begin() + 1, members_.end(), [](const Member& member) { return member.hasKernel; });
}

bool Policy::hasGivenUp() const {
  const std::lock_guard lock(mutex_);
  return std::all_of(members_.begin() + 1, members_.end(), [](const Member& member) { return member.isUseless; });
}

std::optional<Lesson> Policy::lesson() const {
  const std::lock_guard lock(mutex_);
  if (spent_ * weight_ < kCompileTime && preparedItems_ == 0) return std::nullopt;
  Lesson lesson{calls_, preparedItems_ > 0 ? 0 : earlier_.compileTime};
  for (Target target = kJvm + 1; target < members_.size(); target++) {
    const Member& member = members_[target];
    const auto model = models_.find(setOf(target));
    const bool hasRun = model != models_.end() && !model->second.records.empty();
    // A kernel that comes too late even from the cache is of no use.
    const bool hasLost = member.isUseless || hasRun || (member.onHost && member.hasKernel && earlier_.hasCpuKernel);
    for (const auto& [number, sized] : classes_) {
      if (sized.chosen == 0 || member.isUseless) continue;
      const Remainder call{sized.lastItems};
      const bool isWarmingUp = hasRun && model->second.find(call.items) != nullptr &&
                               optimisticTimeOf(setOf(target), call) * kMargin < timeOf(sized.chosen, call);
      if ((sized.chosen & setOf(target)) != 0 || isWarmingUp) lesson.mayWin.at(member.onHost) = true;
      if (sized.chosen == setOf(target) && kClearWin * timeOf(sized.chosen, call) < timeOf(setOf(kJvm), call))
        lesson.trustedRuns = jvm_.coldTime <= 0 ? kTrustedRuns : std::max(earlier_.trustedRuns - 1, 0);
    }
    if (member.onHost) lesson.hasCpuKernel = member.hasKernel || (earlier_.hasCpuKernel && !member.preparingSince);
    const double rest = hasLost ? std::max(member.setUpLoss + member.trialLoss, kShortestPhase) / kRetrialShare
                                : earlier_.rest.at(member.onHost) - spent_;
    lesson.rest.at(member.onHost) = lesson.mayWin.at(member.onHost) ? 0 : std::max(lesson.rest.at(member.onHost), rest);
    // A kernel that came too late is in the cache now.
    if (!hasLost && (member.hasKernel || member.preparingSince)) lesson.mayWin.at(member.onHost) = true;
    if (member.postponedTime > 0 && !member.hasKernel) {
      lesson.compileTime = member.postponedTime;
      lesson.hasCpuKernel = false;
    }
    if (!member.preparingSince) continue;
    // It would have taken longer still, by a factor that nobody knows.
    const double slowed = std::max(budget_.now() - budget_.fullSpeedUntil, 0.0) * (1 - budget_.coreShare());
    lesson.compileTime = 2 * (budget_.now() - *member.preparingSince - slowed);
  }
  return lesson;
}

}  // namespace sunda
