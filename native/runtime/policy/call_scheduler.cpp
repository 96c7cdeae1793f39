#include "runtime/policy/call_scheduler.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace sunda {
namespace {

/// A pipeline's first call starts in the interpreter, and says little about how long it will take. It is judged after
/// the first of these times if it seems very long, and otherwise after the second. The next two must last a phase.
constexpr double kEarlyDecision = 70 * kMillisecond;
constexpr double kLateDecision = 150 * kMillisecond;
/// Once calls have taken so long, the JVM's own compiler has done its work.
constexpr double kJitWarmUp = 400 * kMillisecond;
constexpr double kVeryLongCall = 1000 * kMillisecond;
/// What is left of a call must take this long for another choice to be worth making.
constexpr double kWorthChanging = 5 * kMillisecond;
/// Longer calls run in intervals until the fastest target is known, and always if they are shared.
constexpr double kLongCall = 400 * kMillisecond;
constexpr double kShortestInterval = 100 * kMillisecond;
constexpr double kIntervalsInTheRest = 8;

// A trial that could lose much is made in probes: slices that grow while they win, or while larger ones should.
constexpr double kFirstProbeTime = 1 * kMillisecond;
constexpr double kLeastFirstProbe = 1.0 / 1024;
constexpr double kMostFirstProbe = 1.0 / 16;
constexpr double kGrowth = 8;
/// A probe that wins and takes this long shows enough.
constexpr double kConvincingProbe = 25 * kMillisecond;
/// Probes may lose this fraction of the rival's time for the rest of the call, or one short phase.
constexpr double kMostLossInACall = 0.3;
/// A rival that is no further behind than this is tried on a whole call.
constexpr double kCloseBehind = 1.5;
/// The CPU device's threads and lanes may take this many items in the time of one.
constexpr double kItemsThatFillTheHost = 1024;

double nanos(CallScheduler::Time time) { return static_cast<double>(time.count()); }

int64_t itemsOf(double wanted, int64_t left) {
  return wanted >= real(left) ? left : std::max<int64_t>(static_cast<int64_t>(wanted), 1);
}

}  // namespace

CallScheduler::CallScheduler(Policy& policy, int64_t items, Time now)
    : policy_(policy), items_(items), started_(nanos(now)) {}

Advice CallScheduler::advise(int64_t itemsDone, int64_t offered, Time now) {
  const std::lock_guard lock(policy_.mutex_);
  const Progress at{itemsDone, nanos(now)};
  if (phase_.targets == 0) {
    begin(policy_.choose(remainderAt(at)), {itemsDone, started_});
  } else if (isOnJvm()) {
    if (const auto choice = next_ ? std::exchange(next_, std::nullopt) : watchJvm(at)) {
      endPhase(at, false);
      begin(*choice, at);
    }
  } else if (isIntervalOver(at)) {
    afterInterval(at);
  }
  const int64_t items = std::min(offered, interval_.end - itemsDone);
  if (std::has_single_bit(phase_.targets)) return {{{membersOf(phase_.targets).front(), items}}, takeDue(at)};
  return {policy_.recordOf(phase_.targets, items_).split->partitions(items), takeDue(at)};
}

Advice CallScheduler::supervise(int64_t itemsDone, Time now) {
  const std::lock_guard lock(policy_.mutex_);
  const Progress at{itemsDone, nanos(now)};
  if (!next_ && isOnJvm()) next_ = watchJvm(at);
  if (next_) return {};
  return {{{kJvm, items_ - itemsDone}}, takeDue(at)};
}

void CallScheduler::forbidSharing() {
  const std::lock_guard lock(policy_.mutex_);
  policy_.mayShare_ = false;
}

TargetSet CallScheduler::takeDue(Progress at) {
  const double elapsed = at.time - started_;
  const bool isTimed = isOnJvm() && at.time - phase_.start.time >= kShortestPhase && at.item > older_.item;
  const auto rate = isTimed ? std::optional(recentRate(at)) : std::nullopt;
  const CompilePolicy::Need need = policy_.need(remainderAt(at), elapsed, rate);
  const double wait = policy_.jvmRuns_ > 0 ? kShortestPhase : need.jvm > kVeryLongCall ? kEarlyDecision : kLateDecision;
  const bool isTooEarly = policy_.jvmRuns_ < 3 && policy_.spent_ < kJitWarmUp && elapsed < wait;
  // No kernel would be in time for this call, and the next shows better what calls take.
  const bool isTooLate = policy_.jvmRuns_ == 0 && need.spent < kJitWarmUp && need.remaining < kEarlyDecision;
  return isTooEarly || isTooLate ? 0 : policy_.takeDue(need);
}

void CallScheduler::begin(const Policy::Choice& choice, Progress at) {
  const Policy::Remainder rest = remainderAt(at);
  const bool isTrial = choice.targets != choice.fastest.targets;
  // The items that the JVM has just run are more like the next ones than the average is.
  const bool followsJvm = isOnJvm() && choice.fastest.targets == phase_.targets && at.item > older_.item;
  const double rivalRate = followsJvm ? recentRate(at) : choice.fastest.time / real(rest.left);
  if (isTrial) {
    policy_.traceTrial(choice, rest);
  } else if (phase_.targets != 0) {
    policy_.observer_.trace(fmt::format("hands the last {} of {} items from {} to {}, for about {:.3f} ms", rest.left,
                                        items_, policy_.compilePolicy_.nameOf(phase_.targets),
                                        policy_.compilePolicy_.nameOf(choice.targets),
                                        choice.fastest.time / kMillisecond));
  }
  phase_ = {.targets = choice.targets, .start = at, .rivalRate = isTrial ? rivalRate : 0};
  older_ = newer_ = at;
  const int64_t probe = isTrial ? firstProbe(choice, rest.left) : 0;
  phase_.isProbing = probe > 0;
  beginInterval(probe > 0 ? probe : intervalLength(rest.left, choice.fastest.time, 0), at);
}

void CallScheduler::beginInterval(int64_t items, Progress at) { interval_ = {.start = at, .end = at.item + items}; }

/// Zero for a trial without probes.
int64_t CallScheduler::firstProbe(const Policy::Choice& choice, int64_t left) const {
  const double rival = choice.fastest.time;
  if (choice.targets == setOf(kJvm) || !std::has_single_bit(choice.targets) || rival < kWorthChanging) return 0;
  const auto own = policy_.timeOf(choice.targets, {items_, left});
  const bool isWarmingUp = policy_.recordOf(choice.targets, items_).runs < Policy::kWarmUpRuns;
  if (policy_.models_[choice.targets].knows(items_) && rival < kLongCall &&
      (own < kCloseBehind * rival || (isWarmingUp && isPromising(rival / real(left))))) {
    return 0;
  }
  // One that has not been measured may be no faster than the JVM.
  const double worstCase = std::max(rival, own.value_or(policy_.timeOf(setOf(kJvm), {items_, left}).value_or(0)));
  const double fraction = std::clamp(kFirstProbeTime / worstCase, kLeastFirstProbe, kMostFirstProbe);
  const double affordable = std::min(kMostLossInACall / 3 * rival / worstCase, 1 / kGrowth);
  const double filling = isOnHost() ? std::min(kItemsThatFillTheHost, affordable * real(left)) : 0;
  return itemsOf(std::max(fraction * real(left), filling), left);
}

/// Whether it would win once it had warmed up, even if nothing of what it has taken so far was fixed.
bool CallScheduler::isPromising(double rivalRate) const {
  const auto costs = policy_.models_[phase_.targets].costs(items_);
  return costs && costs->lowerBound(real(items_)) < kCloseBehind * rivalRate * real(items_);
}

bool CallScheduler::isOnHost() const {
  return std::has_single_bit(phase_.targets) && policy_.compilePolicy_[std::countr_zero(phase_.targets)].onHost;
}

int64_t CallScheduler::intervalLength(int64_t left, double time, double lastInterval) const {
  const bool isAlone = std::has_single_bit(phase_.targets) && !policy_.compilePolicy_.isPreparing();
  if (isOnJvm() || (isAlone && policy_.models_[phase_.targets].knowsWhole(items_)) || time < kLongCall) return left;
  // A shorter interval might not fill the device.
  const double least = isAlone ? kGrowth * lastInterval : lastInterval;
  return itemsOf(std::max(real(left) * std::max(kShortestInterval / time, 1 / kIntervalsInTheRest), least), left);
}

void CallScheduler::sliced(const Sample& slice) {
  const std::lock_guard lock(policy_.mutex_);
  interval_.slices += slice;
}

void CallScheduler::ranPartition(const Partition& partition, Time time) {
  const std::lock_guard lock(policy_.mutex_);
  interval_.partitions[partition.target] += {.items = real(partition.items), .time = std::max(nanos(time), 1.0)};
}

void CallScheduler::refused(Target target, const std::optional<std::string>& reason) {
  const std::lock_guard lock(policy_.mutex_);
  interval_.wasRefused = true;
  if (reason) failed_ |= setOf(target);
  policy_.failed(target, items_, reason);
}

// A device ends a slice that takes long by itself. That bounds the loss where an interval meets much heavier items.
bool CallScheduler::isIntervalOver(Progress at) const {
  const bool needsMeasuring = phase_.rivalRate > 0 || !policy_.models_[phase_.targets].knowsWhole(items_);
  return interval_.wasRefused || at.item >= interval_.end ||
         (needsMeasuring && at.item > interval_.start.item && at.time - interval_.start.time > kLongCall);
}

Sample CallScheduler::endInterval(Progress at) {
  Sample interval = interval_.slices;
  interval.items = real(at.item - interval_.start.item);
  interval.time = std::max(at.time - interval_.start.time, 1.0);
  if (!std::has_single_bit(phase_.targets)) {
    Split& split = *policy_.recordOf(phase_.targets, items_).split;
    interval = {.items = interval.items,
                .time = interval.time,
                .work = interval_.partitions.empty() ? interval.time : split.rebalance(interval_.partitions)};
  }
  phase_.ran += interval;
  for (const Target target : membersOf(phase_.targets)) {
    if (!policy_.compilePolicy_.isWarm(target))
      phase_.coldLoss = std::max(interval.time - phase_.rivalRate * interval.items, 0.0);
    policy_.compilePolicy_.ran(target);
  }
  return interval;
}

void CallScheduler::observe(const Sample& interval) {
  double lowerBound = Costs::fit(interval, phase_.lastProbe).lowerBound(real(items_));
  if (isOnHost()) {
    lowerBound = interval.work * std::max(real(items_) / std::max(interval.items, kItemsThatFillTheHost), 1.0);
  } else if (phase_.isProbing && !phase_.lastProbe) {
    // All that one slice took may have been fixed.
    lowerBound = Costs::fit(interval, std::nullopt).lowerBound(interval.items);
  }
  policy_.models_[phase_.targets].setPart(items_, interval.rate() < phase_.ran.rate() ? interval : phase_.ran,
                                          lowerBound);
}

void CallScheduler::afterInterval(Progress at) {
  if (interval_.wasRefused) return begin(policy_.choose(remainderAt(at)), at);
  const bool wasCold = phase_.isProbing && !policy_.compilePolicy_.isWarm(membersOf(phase_.targets).front());
  const Sample interval = endInterval(at);
  const int64_t left = items_ - at.item;
  if (!wasCold || interval.rate() < phase_.rivalRate || interval.work > phase_.rivalRate * real(left))
    observe(interval);
  bool hasLost = false;
  if (phase_.isProbing) {
    const auto next = nextProbe(interval, wasCold, left);
    if (next > 0) return beginInterval(*next, at);
    hasLost = next.has_value();
    if (hasLost) beaten_ |= phase_.targets;
    phase_.isProbing = false;
    phase_.lastProbe.reset();
    // Probes that lose twice will not win the third time.
    if (hasLost && !wasCold && !isPromising(phase_.rivalRate))
      policy_.recordOf(phase_.targets, items_).runs += Policy::kWarmUpRuns / 2;
  }
  if (!hasLost) policy_.compilePolicy_.measured(phase_.targets);
  const Policy::Estimate running{phase_.targets, std::min(interval.rate(), phase_.ran.rate()) * real(left)};
  if (!hasLost && running.time < kWorthChanging) return beginInterval(left, at);
  const Policy::Choice choice = policy_.choose(remainderAt(at), hasLost ? std::nullopt : std::optional(running));
  if (choice.targets == phase_.targets) return beginInterval(intervalLength(left, running.time, interval.items), at);
  endPhase(at, false);
  begin(choice, at);
}

std::optional<int64_t> CallScheduler::nextProbe(const Sample& interval, bool wasCold, int64_t left) {
  const auto previous = std::exchange(phase_.lastProbe, wasCold ? std::nullopt : std::optional(interval));
  const double rival = phase_.rivalRate * real(left);
  if (interval.rate() < phase_.rivalRate) {
    const bool isConvincing = interval.time > kConvincingProbe || 2 * kGrowth * interval.items > real(left);
    return isConvincing ? std::nullopt : std::optional(itemsOf(kGrowth * interval.items, left));
  }
  // A device with threads to spare, or with a large fixed cost, takes many more items in little more time.
  const bool isFull = !isOnHost() || interval.items >= std::min(kItemsThatFillTheHost, real(left) / kGrowth);
  if (previous && isFull && Costs::fit(interval, previous).time(real(left)) >= rival) return 0;
  const double allowed = std::max(kMostLossInACall * rival, kShortestPhase);
  if (wasCold) return interval.time < std::max(allowed, kShortestInterval) ? itemsOf(interval.items, left) : 0;
  const double lost = phase_.ran.time - phase_.rivalRate * phase_.ran.items - phase_.coldLoss;
  const double affordable = (allowed - lost) / (interval.rate() - phase_.rivalRate);
  const double wanted = (previous ? kGrowth : kGrowth / 2) * interval.items;
  return affordable < 2 * interval.items ? 0 : itemsOf(std::min(wanted, affordable), left);
}

Sample CallScheduler::jvmSample(Progress at) const {
  const double items = real(at.item - phase_.start.item);
  const double time = std::max(at.time - phase_.start.time, 1.0);
  const double settled = at.item > older_.item ? recentRate(at) * items : time;
  return {.items = items, .time = time, .work = std::min(settled, time)};
}

// The JVM's rate is here that of the whole phase, since the first items of a call may be much lighter than the rest.
std::optional<Policy::Choice> CallScheduler::watchJvm(Progress at) {
  const double elapsed = at.time - phase_.start.time;
  if (at.time - newer_.time >= elapsed / 4 && at.item > newer_.item) older_ = std::exchange(newer_, at);
  if (elapsed < kShortestPhase || at.item == phase_.start.item) return std::nullopt;
  const Sample sample = jvmSample(at);
  policy_.models_[phase_.targets].setPart(items_, sample, sample.work / sample.items * real(items_));
  const Policy::Estimate running{phase_.targets, sample.rate() * real(items_ - at.item)};
  if (running.time < kWorthChanging) return std::nullopt;
  const Policy::Choice choice = policy_.choose(remainderAt(at), running);
  return choice.targets == phase_.targets ? std::nullopt : std::optional(choice);
}

void CallScheduler::endPhase(Progress at, bool isWhole) {
  Sample sample = isOnJvm() ? jvmSample(at) : phase_.ran;
  const double loss = phase_.rivalRate > 0 ? sample.time - phase_.rivalRate * sample.items - phase_.coldLoss : 0;
  CostModel& model = policy_.models_[phase_.targets];
  if (isWhole) {
    const double scale = phase_.start.item == 0 ? 1 : real(items_) / sample.items;
    policy_.addWhole(phase_.targets, {real(items_), scale * sample.time, scale * sample.work, scale * sample.transfer,
                                      scale * sample.bytes, scale * sample.busTime});
  } else if (isOnJvm() && sample.items > 0) {
    model.setPart(items_, sample, sample.work / sample.items * real(items_));
  }
  if (model.knows(items_)) policy_.record(phase_.targets, items_, sample.time, loss);
}

void CallScheduler::abandon() {
  const std::lock_guard lock(policy_.mutex_);
  if (phase_.rivalRate > 0) policy_.record(phase_.targets, items_, 0, 0);
}

void CallScheduler::finish(int64_t itemsDone, Time now) {
  const std::lock_guard lock(policy_.mutex_);
  if (phase_.targets == 0) return;
  const Progress at{itemsDone, nanos(now)};
  const int64_t ran = itemsDone - phase_.start.item;
  // Calls that a short circuit ends compare by their times, however far they got.
  const bool isWhole = phase_.start.item == 0 || ran > items_ - items_ / 8;
  if (!isOnJvm() && !interval_.wasRefused && (isWhole || itemsDone > interval_.start.item)) {
    const Sample interval = endInterval(at);
    if (!isWhole) observe(interval);
  }
  if (!interval_.wasRefused && (isWhole || ran > items_ / 16 || !isOnJvm())) endPhase(at, isWhole);
  policy_.spend(items_, at.time - started_, 1);
}

}  // namespace sunda
