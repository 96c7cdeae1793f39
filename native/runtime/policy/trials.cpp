// How many items a trial gets, and for how long.
#include "runtime/policy/policy.h"

namespace sunda {
namespace {

bool isDevice(TargetSet targets) { return std::has_single_bit(targets) && targets != setOf(kJvm); }

}  // namespace

/// Rule 3 charges an upload to the calls that will reuse it. Of these, as many are expected as there have been.
double Policy::uploadStake(Target device, const Remainder& rest, const Choice& best) const {
  const Record* record = models_[setOf(device)].find(rest.items);
  if (record == nullptr || record->warmRuns == kWarmUpRuns || record->mean.wasAbandoned) return 0;
  if (!record->mean.isUpload() && record->last.items == 0) return 0;
  const double onBest = timeOf(best.targets, {rest.items});
  // A first call also pays for the code that makes it.
  const double withoutTransfer = record->wholes == 1 ? 0 : record->mean.time - record->mean.transfer;
  const double least = std::max(optimisticTimeOf(setOf(device), {rest.items}), withoutTransfer);
  return kMargin * least < onBest ? kUploadShare * savable(rest.items, onBest, least) : 0;
}

/// What a device that has not run may take for an item, for which its rival takes so long.
double Policy::firstTimeOf(double rival) const { return kLargestRatio * rival + kTrialGrowth * limits_.jvmTimePerItem; }

Policy::Stakes Policy::stakesOf(TargetSet targets, const Remainder& rest, const Choice& best) const {
  double available = budget_.available(ahead(best.time)) / weight_;
  if (!isDevice(targets)) return {available, available};
  // What others have gained is not staked on a small chance.
  const double gain = savable(rest.items, timeOf(best.targets, {rest.items}), optimisticTimeOf(targets, {rest.items}));
  available = std::min(available, std::max(gain / weight_, kLossAllowance));
  const Record* record = models_[targets].find(rest.items);
  const double common = models_[targets].knowsWhole(rest.items) ? available : available / 2;
  // A kernel is not left untried because compiling it took more than was expected.
  const Member& member = members_[std::countr_zero(targets)];
  const double own = std::clamp(budget_.available() + member.setUpLoss, 0.0, kShortestPhase + member.setUpLoss / 4);
  const double all =
      std::max(common, (own + uploadStake(std::countr_zero(targets), rest, best) - member.trialLoss) / weight_);
  const double twiceTheLast = 2 * (record != nullptr ? record->mean.floor : 0) + kShortestPhase;
  return {all, std::max({common, (own - member.trialLoss) / weight_, std::min(all, twiceTheLast)})};
}

std::optional<Policy::Choice> Policy::trialOf(TargetSet targets, const Remainder& rest, const Choice& best) const {
  const Record* record = models_[targets].find(rest.items);
  const bool takesAll = !isDevice(targets) || (record != nullptr && record->wholes > 0);
  const Sample last = record != nullptr ? record->mean : Sample{};
  // The JVM's threads wait for each other's items as they stop.
  const double rival = best.time / real(rest.left);
  const double itemOnCore = best.targets == setOf(kJvm) ? rival * budget_.cores * weight_ : 0;
  const double stopping = rest.left < rest.items ? itemOnCore / 2 : 0;
  const Stakes stakes = stakesOf(targets, rest, best);
  const double stake = stakes.all - stopping;
  const double kernelStake = stakes.kernel - stopping;
  Choice trial{targets, best.targets, best.time, rest.left};
  if (targets != setOf(kJvm)) trial.limit = std::max((isDevice(targets) ? 2 : 1) * best.time, kShortestPhase);
  if (takesAll) {
    double time = timeOf(targets, rest);
    // The JVM hands over once each thread has ended an item and the rate is known.
    if (targets == setOf(kJvm) && !jvm_.knowsWhole(rest.items))
      time = std::min(time, best.time + 2 * std::max(kShortestPhase, time * budget_.cores / real(rest.left)));
    const bool isAffordable = (time < kNever ? time - best.time : best.time) < stake;
    return rest.left == rest.items && isAffordable ? std::optional(trial) : std::nullopt;
  }

  // They would also wait for an item that exits. Beside them, a GPU can be tried without that. Near a call's end no
  // leaf is left for such a trial, and there is too little to gain to use up the next call's stake.
  const bool isNearEnd = 4 * rest.left < rest.items && best.time < 2 * kOpenTime;
  if (mayShare_ && weight_ == 1 && isGpu(targets) && (itemOnCore > stake || isNearEnd)) return std::nullopt;

  // A kernel can be abandoned, but the rest of a slice cannot, so that decides how many items it may have.
  const double growth = std::min(stake / std::max(last.time - last.floor - rival * last.items, 1.0), kTrialGrowth);
  const double items = record == nullptr ? std::max(stake / firstTimeOf(rival), 1.0) : growth * last.items;
  trial.items = 2 * items > real(rest.left) ? rest.left : static_cast<int64_t>(std::max(items, 0.0));
  while (trial.items > 0 && 2 * models_[targets].optimistic(rest.items, real(trial.items), spent_) > kernelStake)
    trial.items /= 2;
  trial.limit = std::min(trial.limit, kernelStake);
  const bool tellsMore = trial.items == rest.items || real(trial.items) >= std::max(2 * last.items, 1.0);
  const bool hasTime = kernelStake >= std::max(2 * last.floor, std::min(2 * best.time, kShortestPhase)) &&
                       (rest.left == rest.items || best.time > kShortestPhase);
  return tellsMore && hasTime ? std::optional(trial) : std::nullopt;
}

// Such a trial costs only one core, so it can be long and large enough for a GPU, which needs many items to show its
// speed.
std::optional<Policy::Choice> Policy::trialBesideJvm(TargetSet gpu, const Remainder& rest, const Choice& best,
                                                     bool mayWin) const {
  if (!mayShare_ || weight_ < 1 || !isGpu(gpu) || best.targets != setOf(kJvm) || models_[gpu].knowsWhole(rest.items) ||
      leastTimeOf(std::countr_zero(gpu), rest) > best.time)
    return std::nullopt;
  const Record* record = models_[gpu].find(rest.items);
  const Sample last = record != nullptr ? record->mean : Sample{};
  if (kMargin * last.resuming * real(rest.left) > best.time * last.items) return std::nullopt;
  const double limit = std::min(stakesOf(gpu, rest, best).kernel * budget_.cores / 2, best.time / 2);
  const double left = real(rest.left);
  const double fitting = record != nullptr ? limit / std::max(last.time - last.floor, 1.0) * last.items
                                           : limit / firstTimeOf(best.time / left);
  // Each core has about four leaves.
  const double leaf = real(rest.items) / (4 * budget_.cores);
  const double untouched = left - (rest.left < rest.items ? 0.75 * leaf * budget_.cores : 0);
  // However long they take, a few items have little data. Many would slow each other, and might all be abandoned.
  const bool fitsLeaf = 4 * fitting >= leaf || (record == nullptr && leaf * kMillisecond < limit);
  const double items = std::min({std::max(fitting, fitsLeaf ? leaf : 0), left / 2, untouched});
  if (items < 1 || untouched < leaf) return std::nullopt;
  const bool tellsMore = items >= 2 * last.items || (mayWin && items >= leaf && record->warmRuns < kWarmUpRuns);
  const double needed = std::max(last.floor * (last.wasAbandoned ? 2 : kMargin * kMargin), kShortestPhase);
  if (!tellsMore || limit < needed) return std::nullopt;
  return Choice{gpu, best.targets, best.time, static_cast<int64_t>(items), limit, true};
}

}  // namespace sunda
