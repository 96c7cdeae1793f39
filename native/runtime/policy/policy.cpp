// The policy's choices. What it does with the measurements is in policy_records.cpp.
#include "runtime/policy/policy.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

namespace sunda {
namespace {

/// Of the calls that are left to the stock implementation, one is timed in about this long.
constexpr double kBetweenTimings = 1 * kMillisecond;
constexpr int kMostCallsUntimed = 1024;

/// Trials of the unsettled stop at this much debt. They may go further where the JVM is beaten already.
constexpr double kBudget = 50 * kMillisecond;
constexpr double kBudgetWhenAhead = 250 * kMillisecond;
/// An unsettled target set is tried unless even its floor is this much behind.
constexpr double kBenefitOfDoubt = 1.1;
/// The JVM's own compiler may still shorten a call to these shares: after one brief run, and after two of any length.
constexpr double kBriefRun = 400 * kMillisecond;
constexpr double kAfterABriefRun = 0.125;
constexpr double kAfterTwoRuns = 0.75;
constexpr int64_t kCallsBetweenTrials = 16;

/// Handicaps: what a target set of several, a device whose memory the call fills, or a change in mid-call must gain.
constexpr double kSharingHandicap = 1.05;
constexpr double kFullMemoryHandicap = 0.1;
constexpr double kChangeHandicap = 1.1;
/// A few short calls cannot tell a near tie from noise, and then the JVM keeps them.
constexpr double kJvmHandicap = 0.87;
/// Shorter calls are not shared, and in longer ones a target set is tried before its members have settled.
constexpr double kLeastSharedTime = 2 * kMillisecond;
constexpr double kSharedAtOnce = 400 * kMillisecond;

double real(int64_t items) { return static_cast<double>(items); }

}  // namespace

std::optional<double> Policy::timeOf(TargetSet targets, const Stretch& stretch) const {
  const auto model = models_.find(targets);
  if (model == models_.end() || (!std::has_single_bit(targets) && !model->second.knows(stretch.items))) return {};
  const auto costs = model->second.costs(stretch.items);
  return costs ? std::optional(costs->time(real(stretch.left))) : std::nullopt;
}

double Policy::optimisticTimeOf(TargetSet targets, const Stretch& stretch) {
  const CostModel& model = models_[targets];
  const double lowerBound = model.lowerBound(stretch.items, stretch.left);
  if (targets != setOf(kJvm)) {
    const bool isOnHost = std::has_single_bit(targets) && compilePolicy_[std::countr_zero(targets)].onHost;
    const double onHost =
        isOnHost ? models_[setOf(kJvm)].lowerBound(stretch.items, stretch.left) / kMostGainOnTheHost : 0;
    return std::max({lowerBound, onHost, kLeastDeviceTime});
  }
  // The JVM has no fixed cost to speak of.
  const double time = model.knows(stretch.items) ? lowerBound : timeOf(targets, stretch).value_or(0);
  if (jvmRuns_ > 2) return time;
  return time * (jvmRuns_ < 2 && jvmSpent_ < kBriefRun ? kAfterABriefRun : kAfterTwoRuns);
}

// A GPU's first calls take several times as long as its later ones. Trying others against those would be wasted.
double Policy::timeToBeat(const Estimate& best, const Stretch& stretch) {
  const bool isWarmingUp = best.targets != setOf(kJvm) && recordOf(best.targets, stretch.items).runs < kSettledRuns;
  return isWarmingUp ? std::min(best.time, optimisticTimeOf(best.targets, stretch)) : best.time;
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

TargetSet Policy::available(const Stretch& stretch) {
  TargetSet targets = setOf(kJvm);
  for (const Target target : membersOf(compilePolicy_.ready() & ~stretch.failed & ~targets)) {
    Record& record = recordOf(setOf(target), stretch.items);
    const auto memory = static_cast<double>(compilePolicy_[target].memoryBytes);
    const double needed = record.runs == 0 && memory > 0 ? sharedBytes(stretch.items) : 0;
    if (needed > memory && !std::exchange(record.isPassedOver, true)) {
      observer_.trace(fmt::format("passes over {}: each slice of {} items needs {:.0f} MB, and it has {:.0f} MB free",
                                  compilePolicy_[target].name, stretch.items, needed / 1e6, memory / 1e6));
    }
    if (needed <= memory && classOf(stretch.items).calls >= record.restsUntilCall) targets |= setOf(target);
  }
  return targets;
}

std::vector<TargetSet> Policy::teams(const Stretch& stretch) {
  const TargetSet targets = available(stretch);
  std::vector<TargetSet> teams;
  for (const Target target : membersOf(targets & ~stretch.beaten)) teams.push_back(setOf(target));
  for (const auto& [targets, record] : classOf(stretch.items).records) {
    if (record.split && (targets & ~targets) == 0 && timeOf(targets, stretch)) teams.push_back(targets);
  }
  return teams;
}

double Policy::hysteresis(TargetSet targets, int64_t items) const {
  if (targets == setOf(kJvm))
    return models_.at(targets).costs(items)->time(real(items)) < kSharedAtOnce ? kJvmHandicap : 1;
  if (!std::has_single_bit(targets)) return kSharingHandicap;
  const auto memory = static_cast<double>(compilePolicy_[std::countr_zero(targets)].memoryBytes);
  if (memory == 0) return 1;
  return 1 + kFullMemoryHandicap * std::min(models_.at(targets).costs(items)->bytes.at(real(items)) / memory, 1.0);
}

Policy::Estimate Policy::fastest(const Stretch& stretch, const std::optional<Estimate>& running) {
  Estimate best = running.value_or(Estimate{});
  double least = running ? running->time / kChangeHandicap : std::numeric_limits<double>::infinity();
  for (const TargetSet targets : teams(stretch)) {
    const auto time = running && running->targets == targets ? std::nullopt : timeOf(targets, stretch);
    if (!time || *time * hysteresis(targets, stretch.items) >= least) continue;
    least = *time * hysteresis(targets, stretch.items);
    best = {targets, *time};
  }
  return best;
}

/// Of those that are still warming up, the one with the best hope of winning. In mid-call only a first trial counts.
TargetSet Policy::unsettled(const Stretch& stretch, const Estimate& best) {
  TargetSet chosen = 0;
  std::pair<double, double> least{kBenefitOfDoubt * timeToBeat(best, stretch), 0};
  for (const TargetSet targets : teams(stretch)) {
    const bool isOpen = stretch.left < stretch.items ? !models_[targets].knows(stretch.items)
                                                     : recordOf(targets, stretch.items).runs < kSettledRuns;
    const std::pair rank{optimisticTimeOf(targets, stretch),
                         -static_cast<double>(compilePolicy_[std::countr_zero(targets)].memoryBytes)};
    if (targets == best.targets || !isOpen || rank >= least) continue;
    chosen = targets;
    least = rank;
  }
  return chosen;
}

/// A target set of several that has not been tried, and should be faster by what its members take alone.
TargetSet Policy::newTeam(const Stretch& stretch, const Estimate& best) {
  const bool isSettled = stretch.left == stretch.items && recordOf(best.targets, stretch.items).runs >= kSettledRuns;
  if (!mayShare_ || best.time < (isSettled ? kLeastSharedTime : kSharedAtOnce)) return 0;
  std::vector<Split::Offer> offers;
  for (const Target target : membersOf(available(stretch))) {
    const CostModel& model = models_[setOf(target)];
    if (model.knows(stretch.items))
      offers.push_back({target, compilePolicy_[target].onHost, *model.costs(stretch.items)});
  }
  const auto split = Split::best(offers, real(stretch.left));
  if (!split || split->expectedTime() * kSharingHandicap >= best.time) return 0;
  if (models_[split->targets()].knows(stretch.items)) return 0;
  recordOf(split->targets(), stretch.items).split = split;
  return split->targets();
}

/// A loser whose next trial the time since its last has paid for.
TargetSet Policy::overdue(int64_t items, const Estimate& best) {
  const Stretch call{items, items};
  const std::vector<TargetSet> all = teams(call);
  const SizeClass& sized = classOf(items);
  for (const TargetSet targets : all) {
    const Record& record = recordOf(targets, items);
    const auto time = timeOf(targets, call);
    if (targets == best.targets || !time || sized.calls - record.callsAtLastRun < kCallsBetweenTrials) continue;
    const double loss = std::max({record.lastLoss, std::min(*time - best.time, kShortestPhase), 0.05 * best.time});
    // The further behind one is, the less likely it is to have caught up.
    const double price = loss * std::min(*time / best.time, 16.0) * static_cast<double>(all.size() - 1);
    if (kTrialShare * (sized.spent - record.spentAtLastRun) > price) return targets;
  }
  return 0;
}

Policy::Choice Policy::choose(const Stretch& stretch, const std::optional<Estimate>& running) {
  const auto jvm = timeOf(setOf(kJvm), stretch);
  if (!running && (!jvm || *jvm < kLeastDeviceTime)) return {.fastest = {.time = jvm.value_or(0)}};
  const Estimate best = fastest(stretch, running);
  TargetSet trial = 0;
  if (explorationLoss_ < (best.targets == setOf(kJvm) ? kBudget : kBudgetWhenAhead)) {
    trial = unsettled(stretch, best);
    if (trial == 0) trial = newTeam(stretch, best);
  }
  if (trial == 0 && stretch.left == stretch.items) trial = overdue(stretch.items, best);
  return {trial != 0 ? trial : best.targets, best};
}

int Policy::plan(int64_t items) {
  if (items < 2) return kMostCallsUntimed;
  const std::lock_guard lock(mutex_);
  const Stretch call{items, items};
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

void Policy::traceTrial(const Choice& choice, const Stretch& stretch) {
  const Record& record = recordOf(choice.targets, stretch.items);
  const auto time = timeOf(choice.targets, stretch);
  const std::string prospect =
      record.split && !time ? fmt::format("should take {:.3f} ms", record.split->expectedTime() / kMillisecond)
      : !time               ? "have not been measured"
      : record.runs < kSettledRuns
          ? fmt::format("might take {:.3f} ms", optimisticTimeOf(choice.targets, stretch) / kMillisecond)
          : fmt::format("last took {:.3f} ms", *time / kMillisecond);
  observer_.trace(fmt::format("tries {}: {} items take {:.3f} ms on {}, and {} there",
                              compilePolicy_.nameOf(choice.targets), stretch.left, choice.fastest.time / kMillisecond,
                              compilePolicy_.nameOf(choice.fastest.targets), prospect));
}

/// `rate` is that of the items which are running now, if they have been timed.
CompilePolicy::Need Policy::need(const Stretch& stretch, double unrecorded, std::optional<double> rate) {
  const Stretch call{stretch.items, stretch.items};
  const CostModel& model = models_[setOf(kJvm)];
  const double jvm =
      model.knows(call.items) ? model.lowerBound(call.items, call.items) : timeOf(setOf(kJvm), call).value_or(0);
  const Estimate best = fastest(call);
  const double rest = rate.value_or(std::min(jvm, best.time) / real(call.items)) * real(stretch.left);
  return {.items = real(call.items),
          .jvm = jvm,
          .best = std::min(jvm, timeToBeat(best, call)),
          .spent = spent_ + unrecorded,
          .atStake = std::min(spent_, real(calls_) * jvm) + std::min(unrecorded + rest, jvm),
          .rest = rest,
          .bus = leastBytesPerItem_ * real(call.items) / kMostBytesPerNano,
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
