#include "runtime/policy/policy.h"

#include "runtime/support/thread_pool.h"

namespace sunda {
namespace {

/// A shorter call gains nothing by leaving a core to the compiler.
constexpr double kShortCall = kShortestPhase / 10;

}  // namespace

Policy::Policy(Budget& budget, Observer observer, const Lesson& lesson, bool isNested)
    : budget_(budget), observer_(std::move(observer)), earlier_(lesson), weight_(isNested ? 1 / budget.cores : 1) {}

/// A GPU may take as long for a call's last few items as for thousands.
double Policy::latencyOf(TargetSet targets, const Remainder& rest) const {
  const Record* record = isGpu(targets) && rest.left < rest.items ? models_[targets].find(rest.items) : nullptr;
  return record != nullptr ? record->latency : 0;
}

double Policy::timeOf(TargetSet targets, const Remainder& rest) const {
  const CostModel& model = models_[targets];
  if (!std::has_single_bit(targets) && !model.knowsWhole(rest.items)) return kNever;
  const double time = model.expected(rest.items, real(rest.left)).value_or(kNever);
  return targets == setOf(kJvm) ? time : std::max({time, latencyOf(targets, rest), kLeastDeviceTime});
}

double Policy::optimisticTimeOf(TargetSet targets, const Remainder& rest) const {
  const CostModel& model = models_[targets];
  // It has no threads to spare, so a part of a call tells its time.
  if (targets == setOf(kJvm) && !model.knowsWhole(rest.items)) {
    const Record& nearest = *model.nearest(rest.items);
    return model.find(rest.items) && nearest.isGuess ? 0 : timeOf(targets, rest) / nearest.age(spent_);
  }
  const double least = model.optimistic(rest.items, real(rest.left), spent_);
  if (!std::has_single_bit(targets)) return model.knowsWhole(rest.items) ? least : 0;
  if (targets == setOf(kJvm)) return least;
  const bool staysAwake = !isGpu(targets) && budget_.cores >= ThreadPool::kFewestProcessorsToSpin;
  const double waking = staysAwake && model.coldTime > 0 ? kWakeUpTime : 0;
  return std::max(least - waking, leastTimeOf(std::countr_zero(targets), rest));
}

/// Each target that is ready, and the set that should be quickest together, judging by what each takes alone.
std::vector<TargetSet> Policy::candidates(const Remainder& rest) {
  std::vector<TargetSet> all;
  for (Target target = 0; target < members_.size(); target++) {
    const Member& member = members_[target];
    if (member.hasKernel && (rest.excluded & setOf(target)) == 0 && calls_ >= member.retryAtCall)
      all.push_back(setOf(target));
  }
  if (!mayShare_ || rest.left < rest.items || timeOf(setOf(kJvm), rest) < kShortestPhase) return all;
  std::ranges::sort(all, {}, [&](TargetSet one) { return timeOf(one, rest); });
  TargetSet shared = 0;
  double speed = 0;
  bool hasHost = false;
  for (const TargetSet one : all) {
    const double time = timeOf(one, rest);
    const bool onHost = members_[std::countr_zero(one)].onHost;
    const Record* record = models_[one].find(rest.items);
    if (time < kShortestPhase || speed + 1 / time < speed * kMargin * kMargin * kMargin) break;
    if (record == nullptr || record->mean.wasAbandoned || record->last.isUpload()) break;
    if (shared == 0 && record->wholes < kWarmUpRuns) break;
    if (onHost && std::exchange(hasHost, true)) continue;
    shared |= one;
    speed += 1 / time;
  }
  if (std::popcount(shared) > 1) all.push_back(shared);
  return all;
}

// What the host writes has to be sent again to a GPU that other calls use, and no call on the host shows that cost.
// The CPU device has the JVM's own cores. It wins a near tie only while the JIT is unfinished, and then keeps it so.
double Policy::biasOf(TargetSet targets, const Remainder& rest) {
  if (targets != setOf(kJvm) && std::has_single_bit(targets) && !isGpu(targets)) return kMargin * kMargin;
  const int others = budget_.sizesOnGpus - (isGpu(classes_[sizeClassOf(rest.items)].chosen) ? 1 : 0);
  return isGpu(targets) && others > 0 && budget_.balance > 0 ? 1 / (kMargin * kMargin * kMargin) : 1;
}

Policy::Choice Policy::fastest(const Remainder& rest, const std::vector<TargetSet>& candidates) {
  const TargetSet present = rest.running != 0 ? rest.running : classes_[sizeClassOf(rest.items)].chosen;
  Choice best{.time = timeOf(setOf(kJvm), rest), .items = rest.left};
  double least = kNever;
  for (const TargetSet targets : candidates) {
    // An abandoned run would have taken longer, by a factor that only another trial can tell.
    const Record* record = models_[targets].nearest(rest.items);
    if (record != nullptr && record->mean.wasAbandoned) continue;
    const double time = timeOf(targets, rest);
    const double switching =
        biasOf(targets, rest) * (targets == present || (targets == setOf(kJvm) && rest.running == 0) ? 1 : kMargin);
    if (time * switching >= least) continue;
    least = time * switching;
    best = {.targets = targets, .time = time, .items = rest.left};
  }
  return best;
}

Policy::Choice Policy::choose(const Remainder& rest) {
  const double onJvm = timeOf(setOf(kJvm), rest);
  const bool awaitsJit = jvm_.coldTime > (earlier_.trustedRuns > 0 ? kJitWarmUp - kShortestPhase : 0);
  if (awaitsJit || onJvm == kNever || onJvm < kLeastDeviceTime) return {.time = onJvm, .items = rest.left};
  const std::vector<TargetSet> all = candidates(rest);
  Choice choice = fastest(rest, all);
  const Choice best = choice;
  if (!models_[best.targets].knowsWhole(rest.items)) choice.limit = std::max(2 * onJvm, kShortestPhase);
  double least = best.time * biasOf(best.targets, rest) / kMargin;
  for (const TargetSet targets : all) {
    const double optimistic = optimisticTimeOf(targets, rest) * biasOf(targets, rest);
    if (targets == best.targets || (choice.isTrial() && !std::has_single_bit(targets))) continue;
    if (trialsUnderWay_ > 0 && targets != setOf(kJvm)) continue;
    const bool mayWin = optimistic < least;
    auto trial = mayWin && latencyOf(targets, rest) < least ? trialOf(targets, rest, best) : std::nullopt;
    const auto beside = mayWin || !choice.isTrial() ? trialBesideJvm(targets, rest, best, mayWin) : std::nullopt;
    if (beside && (!trial || (beside->items > trial->items && beside->limit > trial->limit))) trial = beside;
    if (trial) {
      choice = *trial;
      least = std::min(least, optimistic);
    }
  }
  return choice;
}

int Policy::plan(int64_t items, int mostCalls) {
  if (items < 2) return mostCalls;
  const std::lock_guard lock(mutex_);
  const Remainder call{items};
  const double onJvm = timeOf(setOf(kJvm), call);
  const Choice choice = choose(call);
  SizeClass& sized = classes_[sizeClassOf(items)];
  // Calls of one size may differ in work, and a long one is worth watching.
  const bool isKnown = jvm_.knowsWhole(items) && sized.longest < std::max(kTrialGrowth * onJvm, kOpenTime);
  if (choice.targets != setOf(kJvm) || (std::max(onJvm, sized.longest) > kShortestPhase && !isKnown) ||
      due(call, choice) != kJvm)
    return 0;
  // The stock tasks would wait for the thread that shares its core with the compiler.
  if (onJvm > kShortCall && budget_.now() < budget_.fullSpeedUntil) return 0;
  // A kernel that is on its way may be in time for most of a long call.
  if (onJvm > kCompileTime && std::ranges::any_of(members_, [](auto& one) { return one.preparingSince.has_value(); }))
    return 0;
  if (choice.isTrial()) traceChoice(choice, call);
  // One call is timed in about a millisecond.
  const double calls = isKnown && !choice.isTrial() ? kMillisecond / onJvm : 1;
  return sized.stockCalls = static_cast<int>(std::clamp<double>(calls, 1, mostCalls));
}

void Policy::ranStock(int64_t items, double time) {
  if (items < 2) return;
  const std::lock_guard lock(mutex_);
  SizeClass& sized = classes_[sizeClassOf(items)];
  const int calls = std::exchange(sized.stockCalls, 1);
  // The untimed calls are taken to be ordinary ones, even if this one was not.
  const double all = time + std::min(time, timeOf(setOf(kJvm), {items})) * (calls - 1);
  const double loss = sized.chosen > setOf(kJvm) ? std::max(time - timeOf(sized.chosen, {items}), 0.0) : 0;
  jvm_.coldTime -= all;
  budget_.lose(loss * weight_);
  measured(setOf(kJvm), items, {.items = real(items), .time = time}, true, loss);
  endCall(items, all, calls);
}

void Policy::measured(TargetSet targets, int64_t items, Sample sample, bool isWhole, double loss) {
  CostModel& model = models_[targets];
  // A preparation takes a core from the JVM's threads, and a device would be compared with what that leaves.
  if (targets == setOf(kJvm) && model.isMeasured(items) &&
      (budget_.preparations > 0 || budget_.now() - sample.time < budget_.fullSpeedUntil))
    sample.time = std::min(sample.time, model.find(items)->mean.rate() * sample.items);
  if (targets == setOf(kJvm)) sample.work = sample.floor = sample.time;
  if (isWhole || !isGpu(targets) || !std::has_single_bit(targets)) sample.overlapped = sample.floor;
  // The code that calls a device has to warm up too, for as long as that costs little.
  if (targets != setOf(kJvm)) model.coldTime -= std::max(loss, sample.time / kTrialGrowth);
  const TargetSet chosen = classes_[sizeClassOf(items)].chosen;
  if (targets != setOf(kJvm) && (targets == chosen || !isGpu(chosen)) && outdatesJvm(model, items, sample))
    jvm_.scaleWork(items, 1);
  model.add(items, sample, isWhole, loss, spent_);
  if (targets == chosen) followWork(targets, items);
}

bool Policy::setChosen(int64_t items, TargetSet targets) {
  const TargetSet before = std::exchange(classes_[sizeClassOf(items)].chosen, targets);
  budget_.sizesOnGpus += (isGpu(targets) ? 1 : 0) - (isGpu(before) ? 1 : 0);
  return before != targets;
}

void Policy::endCall(int64_t items, double time, int calls) {
  SizeClass& sized = classes_[sizeClassOf(items)];
  sized.lastItems = items;
  sized.calls += calls;
  if (sized.offloaded.items > 0) sized.longest = std::max(sized.longest, time / calls);
  if (timeOf(setOf(kJvm), {items}) >= kLeastDeviceTime) {
    spent_ += time;
    calls_ += calls;
    items_ += real(items) * calls;
  }
  announce(items);
}

}  // namespace sunda
