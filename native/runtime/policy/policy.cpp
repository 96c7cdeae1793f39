// The policy's choices. What it does with the measurements is in policy_history.cpp.
#include "runtime/policy/policy.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "runtime/support/bus_speed.h"

namespace sunda {
namespace {

/// Of the calls that are left to the stock implementation, one is timed in about this long.
constexpr double kBetweenTimings = 1 * kMillisecond;
constexpr int kMostCallsUntimed = 1024;

/// Trials of targets that are warming up stop once they have lost this much. They may lose more where a device beats
/// the JVM already, since the program is then still ahead.
constexpr double kExplorationBudget = 50 * kMillisecond;
constexpr double kExplorationBudgetWhenAhead = 250 * kMillisecond;
/// One that is warming up is tried unless even its lower bound is slower by this factor.
constexpr double kTrialMargin = 1.1;
/// The JIT may still shorten a call to these fractions: after one brief run, and after two of any length.
constexpr double kBriefRun = 400 * kMillisecond;
constexpr double kAfterABriefRun = 0.125;
constexpr double kAfterTwoRuns = 0.75;
constexpr int64_t kCallsBetweenTrials = 16;

/// Hysteresis: what a set of several targets, a device whose memory the call fills, or a change in mid-call must gain.
constexpr double kSharingMargin = 1.05;
constexpr double kFullMemoryMargin = 0.1;
constexpr double kChangeMargin = 1.1;
/// A few short calls cannot tell a near tie from noise, and then the JVM keeps them.
constexpr double kJvmMargin = 0.87;
/// Shorter calls are not shared, and in longer ones sharing is tried before the targets have warmed up.
constexpr double kLeastSharedTime = 2 * kMillisecond;
constexpr double kSharedAtOnce = 400 * kMillisecond;

}  // namespace

std::optional<double> Policy::timeOf(TargetSet targets, const Remainder& rest) const {
  const auto model = models_.find(targets);
  if (model == models_.end() || (!std::has_single_bit(targets) && !model->second.knows(rest.items))) return {};
  const auto costs = model->second.costs(rest.items);
  return costs ? std::optional(costs->time(real(rest.left))) : std::nullopt;
}

double Policy::optimisticTimeOf(TargetSet targets, const Remainder& rest) {
  const CostModel& model = models_[targets];
  const double lowerBound = model.lowerBound(rest.items, rest.left);
  if (targets != setOf(kJvm)) {
    const bool isOnHost = std::has_single_bit(targets) && compilePolicy_[std::countr_zero(targets)].onHost;
    const double onHost = isOnHost ? models_[setOf(kJvm)].lowerBound(rest.items, rest.left) / kMostGainOnTheHost : 0;
    return std::max({lowerBound, onHost, kLeastDeviceTime});
  }
  // The JVM has no fixed cost to speak of.
  const double time = model.knows(rest.items) ? lowerBound : timeOf(targets, rest).value_or(0);
  if (jvmRuns_ > 2) return time;
  return time * (jvmRuns_ < 2 && jvmSpent_ < kBriefRun ? kAfterABriefRun : kAfterTwoRuns);
}

// A GPU's first calls take several times as long as its later ones. Trying others against those would be wasted.
double Policy::timeToBeat(const Estimate& best, const Remainder& rest) {
  const bool isWarmingUp = best.targets != setOf(kJvm) && recordOf(best.targets, rest.items).runs < kWarmUpRuns;
  return isWarmingUp ? std::min(best.time, optimisticTimeOf(best.targets, rest)) : best.time;
}

/// The bytes that even the smallest slice needs. They are the same on every device.
double Policy::sharedBytes(int64_t items) const {
  double bytes = 0;
  for (const auto& [targets, model] : models_) {
    if (model.knowsWhole(items) && std::has_single_bit(targets))
      bytes = std::max(bytes, model.costs(items)->bytes.fixed);
  }
  return bytes;
}

TargetSet Policy::available(const Remainder& rest) {
  TargetSet targets = setOf(kJvm);
  for (const Target target : membersOf(compilePolicy_.ready() & ~rest.failed & ~targets)) {
    Record& record = recordOf(setOf(target), rest.items);
    const auto memory = static_cast<double>(compilePolicy_[target].memoryBytes);
    const double needed = record.runs == 0 && memory > 0 ? sharedBytes(rest.items) : 0;
    if (needed > memory && !std::exchange(record.wasTooSmall, true)) {
      observer_.trace(fmt::format("passes over {}: each slice of {} items needs {:.0f} MB, and it has {:.0f} MB free",
                                  compilePolicy_[target].name, rest.items, needed / 1e6, memory / 1e6));
    }
    if (needed <= memory && classOf(rest.items).calls >= record.retryAtCall) targets |= setOf(target);
  }
  return targets;
}

std::vector<TargetSet> Policy::candidates(const Remainder& rest) {
  const TargetSet usable = available(rest);
  std::vector<TargetSet> candidates;
  for (const Target target : membersOf(usable & ~rest.beaten)) candidates.push_back(setOf(target));
  for (const auto& [targets, record] : classOf(rest.items).records) {
    if (record.split && (targets & ~usable) == 0 && timeOf(targets, rest)) candidates.push_back(targets);
  }
  return candidates;
}

double Policy::hysteresis(TargetSet targets, int64_t items) const {
  if (targets == setOf(kJvm))
    return models_.at(targets).costs(items)->time(real(items)) < kSharedAtOnce ? kJvmMargin : 1;
  if (!std::has_single_bit(targets)) return kSharingMargin;
  const auto memory = static_cast<double>(compilePolicy_[std::countr_zero(targets)].memoryBytes);
  if (memory == 0) return 1;
  return 1 + kFullMemoryMargin * std::min(models_.at(targets).costs(items)->bytes.at(real(items)) / memory, 1.0);
}

Policy::Estimate Policy::fastest(const Remainder& rest, const std::optional<Estimate>& running) {
  Estimate best = running.value_or(Estimate{});
  double least = running ? running->time / kChangeMargin : std::numeric_limits<double>::infinity();
  for (const TargetSet targets : candidates(rest)) {
    const auto time = running && running->targets == targets ? std::nullopt : timeOf(targets, rest);
    if (!time || *time * hysteresis(targets, rest.items) >= least) continue;
    least = *time * hysteresis(targets, rest.items);
    best = {targets, *time};
  }
  return best;
}

/// Of those that are warming up, the one with the lowest optimistic time. In mid-call only a first trial counts.
TargetSet Policy::bestWarmingUp(const Remainder& rest, const Estimate& best) {
  TargetSet chosen = 0;
  std::pair<double, double> least{kTrialMargin * timeToBeat(best, rest), 0};
  for (const TargetSet targets : candidates(rest)) {
    const bool needsMeasuring =
        rest.left < rest.items ? !models_[targets].knows(rest.items) : recordOf(targets, rest.items).runs < kWarmUpRuns;
    const std::pair rank{optimisticTimeOf(targets, rest),
                         -static_cast<double>(compilePolicy_[std::countr_zero(targets)].memoryBytes)};
    if (targets == best.targets || !needsMeasuring || rank >= least) continue;
    chosen = targets;
    least = rank;
  }
  return chosen;
}

/// A set of several targets that has not been tried, and should be faster judging by what each takes alone.
TargetSet Policy::untriedSplit(const Remainder& rest, const Estimate& best) {
  const bool hasWarmedUp = rest.left == rest.items && recordOf(best.targets, rest.items).runs >= kWarmUpRuns;
  if (!mayShare_ || best.time < (hasWarmedUp ? kLeastSharedTime : kSharedAtOnce)) return 0;
  std::vector<Split::Offer> offers;
  for (const Target target : membersOf(available(rest))) {
    const CostModel& model = models_[setOf(target)];
    if (model.knows(rest.items)) offers.push_back({target, compilePolicy_[target].onHost, *model.costs(rest.items)});
  }
  const auto split = Split::best(offers, real(rest.left));
  if (!split || split->expectedTime() * kSharingMargin >= best.time) return 0;
  if (models_[split->targets()].knows(rest.items)) return 0;
  recordOf(split->targets(), rest.items).split = split;
  return split->targets();
}

/// A slower target set whose next trial would lose less than kTrialFraction of the time since its last.
TargetSet Policy::dueForRetrial(int64_t items, const Estimate& best) {
  const Remainder call{items, items};
  const std::vector<TargetSet> all = candidates(call);
  const SizeClass& sized = classOf(items);
  for (const TargetSet targets : all) {
    const Record& record = recordOf(targets, items);
    const auto time = timeOf(targets, call);
    if (targets == best.targets || !time || sized.calls - record.callsAtLastRun < kCallsBetweenTrials) continue;
    const double loss = std::max({record.lastLoss, std::min(*time - best.time, kShortestPhase), 0.05 * best.time});
    // The further behind one is, the less likely it is to have caught up.
    const double expectedLoss = loss * std::min(*time / best.time, 16.0) * static_cast<double>(all.size() - 1);
    if (kTrialFraction * (sized.spent - record.spentAtLastRun) > expectedLoss) return targets;
  }
  return 0;
}

Policy::Choice Policy::choose(const Remainder& rest, const std::optional<Estimate>& running) {
  const auto jvm = timeOf(setOf(kJvm), rest);
  if (!running && (!jvm || *jvm < kLeastDeviceTime)) return {.fastest = {.time = jvm.value_or(0)}};
  const Estimate best = fastest(rest, running);
  TargetSet trial = 0;
  if (explorationLoss_ < (best.targets == setOf(kJvm) ? kExplorationBudget : kExplorationBudgetWhenAhead)) {
    trial = bestWarmingUp(rest, best);
    if (trial == 0) trial = untriedSplit(rest, best);
  }
  if (trial == 0 && rest.left == rest.items) trial = dueForRetrial(rest.items, best);
  return {trial != 0 ? trial : best.targets, best};
}

int Policy::plan(int64_t items) {
  if (items < 2) return kMostCallsUntimed;
  const std::lock_guard lock(mutex_);
  const Remainder call{items, items};
  const auto jvm = timeOf(setOf(kJvm), call);
  if (!jvm) return 0;
  const Choice choice = choose(call);
  if (choice.targets != setOf(kJvm) || compilePolicy_.due(need(call, 0, std::nullopt)) != 0) return 0;
  const bool isTrial = choice.fastest.targets != choice.targets;
  const bool isKnown = models_[choice.targets].knowsWhole(items);
  if (*jvm > kShortestPhase && (isTrial || !isKnown)) return 0;
  // The stock tasks would wait for the thread that shares its core with the compiler.
  if (*jvm > kLeastSharedTime && compilePolicy_.isPreparing()) return 0;

  if (isTrial) traceTrial(choice, call);
  const double calls = isKnown && !isTrial ? kBetweenTimings / *jvm : 1;
  return classOf(items).stockCalls = static_cast<int>(std::clamp<double>(calls, 1, kMostCallsUntimed));
}

void Policy::traceTrial(const Choice& choice, const Remainder& rest) {
  const Record& record = recordOf(choice.targets, rest.items);
  const auto time = timeOf(choice.targets, rest);
  const std::string prospect =
      record.split && !time ? fmt::format("should take {:.3f} ms", record.split->expectedTime() / kMillisecond)
      : !time               ? "have not been measured"
      : record.runs < kWarmUpRuns
          ? fmt::format("might take {:.3f} ms", optimisticTimeOf(choice.targets, rest) / kMillisecond)
          : fmt::format("last took {:.3f} ms", *time / kMillisecond);
  observer_.trace(fmt::format("tries {}: {} items take {:.3f} ms on {}, and {} there",
                              compilePolicy_.nameOf(choice.targets), rest.left, choice.fastest.time / kMillisecond,
                              compilePolicy_.nameOf(choice.fastest.targets), prospect));
}

/// `rate` is that of the items which are running now, if they have been timed.
CompilePolicy::Need Policy::need(const Remainder& rest, double unrecorded, std::optional<double> rate) {
  const Remainder call{rest.items, rest.items};
  const CostModel& model = models_[setOf(kJvm)];
  const double jvm =
      model.knows(call.items) ? model.lowerBound(call.items, call.items) : timeOf(setOf(kJvm), call).value_or(0);
  const Estimate best = fastest(call);
  const double remaining = rate.value_or(std::min(jvm, best.time) / real(call.items)) * real(rest.left);
  return {.items = real(call.items),
          .jvm = jvm,
          .best = std::min(jvm, timeToBeat(best, call)),
          .spent = spent_ + unrecorded,
          .savable = std::min(spent_, real(calls_) * jvm) + std::min(unrecorded + remaining, jvm),
          .remaining = remaining,
          .bus = leastBytesPerItem_ * real(call.items) / kUnmeasuredBusSpeed,
          .calls = calls_};
}

TargetSet Policy::takeDue(const CompilePolicy::Need& need) {
  const TargetSet due = compilePolicy_.due(need);
  if (due != 0 || need.items >= lastNeed_.items / 2) lastNeed_ = need;
  if (due == 0) return 0;
  compilePolicy_.preparing(due, need);
  observer_.trace(fmt::format("prepares {}: calls have taken {:.1f} ms, and one takes about {:.3f} ms on the JVM",
                              compilePolicy_.nameOf(due), need.spent / kMillisecond, need.jvm / kMillisecond));
  return due;
}

TargetSet Policy::takeDue() {
  const std::lock_guard lock(mutex_);
  return takeDue(lastNeed_);
}

}  // namespace sunda
