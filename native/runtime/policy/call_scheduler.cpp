#include "runtime/policy/call_scheduler.h"

#include <fmt/core.h>

namespace sunda {

CallScheduler::CallScheduler(Policy& policy, int64_t items, bool mayShare, double elapsed)
    : policy_(policy), items_(items), started_(policy.budget_.now() - elapsed) {
  const std::lock_guard lock(policy_.mutex_);
  policy_.mayShare_ = mayShare;
}

Advice CallScheduler::advise(int64_t itemsDone, int64_t offered) {
  const std::lock_guard lock(policy_.mutex_);
  const Progress at{itemsDone, choice_.targets == 0 ? started_ : policy_.budget_.now()};
  if (choice_.targets == 0 || !goesOn(at)) beginPhase(at, chooseAt(at));
  return adviceAt(at, offered);
}

// Threads that stop wait for the one with the longest item, so they do only if a device needs all that is left.
Advice CallScheduler::supervise(int64_t itemsDone) {
  const std::lock_guard lock(policy_.mutex_);
  const Progress at{itemsDone, policy_.budget_.now()};
  if (isStopping_) return {};
  if (at.item >= items_ || (!isOnJvm() && besideJvm_.time == 0)) return {{{kJvm, items_ - at.item}}};
  if (goesOn(at)) return {{{kJvm, items_ - at.item}}, takeDue(at)};
  const Policy::Choice next = chooseAt(at);
  if (next.isBesideJvm || next.targets == setOf(kJvm)) {
    beginPhase(at, next);
    return adviceAt(at, items_ - at.item);
  }
  choice_ = {};
  beginPhase(at, {.time = policy_.timeOf(setOf(kJvm), {items_, items_ - at.item}), .items = items_ - at.item});
  isStopping_ = true;
  return {};
}

/// Ends the present phase.
Policy::Choice CallScheduler::chooseAt(Progress at) {
  if (choice_.targets != 0) endPhase(at, false);
  return policy_.choose({items_, items_ - at.item, excluded_, choice_.isTrial() ? 0 : choice_.targets});
}

void CallScheduler::beginPhase(Progress at, const Policy::Choice& choice) {
  if (choice.isTrial() || (choice_.targets != 0 && choice_.targets != choice.targets))
    policy_.traceChoice(choice, {items_, items_ - at.item});
  choice_ = choice;
  policy_.trialsUnderWay_ += triesDevice() ? 1 : 0;
  start_ = older_ = newer_ = at;
  state_ = State::Running;
  slices_ = besideJvm_ = {};
  sharedSpeed_ = 0;
  resumed_ = 0;
  isStopping_ = false;
}

Advice CallScheduler::adviceAt(Progress at, int64_t offered) {
  if (!choice_.isBesideJvm) return {partitions(std::min(offered, start_.item + choice_.items - at.item)), takeDue(at)};
  return {{{kJvm, offered}}, kJvm, {static_cast<Target>(std::countr_zero(choice_.targets)), choice_.items}};
}

/// Devices come first, so that they start first.
std::vector<Partition> CallScheduler::partitions(int64_t items) {
  if (std::has_single_bit(choice_.targets)) return {{static_cast<Target>(std::countr_zero(choice_.targets)), items}};
  auto& speeds = policy_.classes_[sizeClassOf(items_)].speeds;
  std::vector<Partition> all;
  double total = 0;
  for (Target target = 0; target < policy_.members_.size(); target++) {
    if ((choice_.targets & setOf(target)) == 0) continue;
    total += speeds.try_emplace(target, real(items_) / policy_.timeOf(setOf(target), {items_})).first->second;
    all.insert(policy_.members_[target].onHost ? all.end() : all.begin(), {target});
  }
  int64_t left = items;
  for (Partition& one : all) {
    one.items = &one == &all.back() ? left : static_cast<int64_t>(real(items) * speeds[one.target] / total);
    left -= one.items;
  }
  return all;
}

Target CallScheduler::takeDue(Progress at) {
  if (at.item >= items_) return kJvm;
  const Policy::Remainder rest{items_, items_ - at.item};
  Policy::Choice now = choice_;
  now.time = policy_.timeOf(choice_.fastest, rest);
  const Target target = policy_.due(rest, now);
  if (target != kJvm) policy_.beginPreparing(target, items_, now.time);
  return target;
}

Sample CallScheduler::sampleAt(Progress at) const {
  Sample sample = slices_;
  sample.items = choice_.isBesideJvm ? besideJvm_.items : real(at.item - start_.item);
  sample.time = std::max(choice_.isBesideJvm ? besideJvm_.time : at.time - start_.time, 1.0);
  sample.wasAbandoned = state_ == State::Abandoned;
  // The speed of an abandoned share is mostly the JVM's.
  if (sharedSpeed_ > 0) sample.floor = slices_.wasAbandoned ? sample.time : sample.items / sharedSpeed_;
  return sample;
}

bool CallScheduler::goesOn(Progress at) {
  const double elapsed = at.time - start_.time;
  const int64_t ran = at.item - start_.item;
  countJvmTime(at);
  if (state_ != State::Running || ran >= choice_.items || choice_.isBesideJvm || isStopping_) return false;
  if (choice_.isTrial() && (!isOnJvm() || policy_.jvm_.knowsWhole(items_)))
    return isOnJvm() || elapsed < choice_.limit || sampleAt(at).rate() * real(items_ - start_.item) < choice_.time;
  // Until each thread has ended an item, the count says nothing of the rate.
  if (elapsed < kShortestPhase || real(ran) < (isOnJvm() ? policy_.budget_.cores : 1)) return true;
  if (at.time - newer_.time >= elapsed / 4 && at.item > newer_.item) older_ = std::exchange(newer_, at);
  const Sample recent{.items = real(at.item - older_.item), .time = at.time - older_.time};
  const double usual = policy_.timeOf(setOf(kJvm), {items_});
  // This call has far more work than those that were measured, on any target.
  if (isOnJvm() && elapsed > kTrialGrowth * usual) {
    for (auto& [targets, model] : policy_.models_) {
      if (model.find(items_) != nullptr) model.scaleWork(items_, 1);
    }
  }
  // Towards the end, the JVM's threads run out of leaves.
  const bool isAtEnd = isOnJvm() && kTrialGrowth * real(items_ - at.item) < real(items_) && policy_.jvm_.find(items_);
  if (!policy_.models_[choice_.targets].knowsWhole(items_) && recent.items > 0 && !isAtEnd)
    policy_.measured(choice_.targets, items_, isOnJvm() ? recent : sampleAt(at), false, 0);
  const Policy::Remainder rest{items_, items_ - at.item, excluded_, choice_.targets};
  if (policy_.timeOf(choice_.targets, rest) < kShortestPhase || !std::has_single_bit(choice_.targets)) return true;
  return policy_.choose(rest).targets == choice_.targets;
}

void CallScheduler::endPhase(Progress at, bool isLast) {
  policy_.trialsUnderWay_ -= triesDevice() ? 1 : 0;
  Sample sample = sampleAt(at);
  const double ran = real(at.item - start_.item);
  const double time = at.time - start_.time;
  const double rival = choice_.time / real(items_ - start_.item);
  const bool wasAbandoned = state_ == State::Abandoned;
  // Calls that a short circuit ends compare by their times, however far they got.
  const bool isWhole = start_.item == 0 && !choice_.isBesideJvm &&
                       (wasAbandoned ? choice_.items == items_ && sample.floor > choice_.time : isLast);
  if (isWhole || wasAbandoned) sample.items = real(isWhole ? items_ : choice_.items);
  if (wasAbandoned) sample.time = std::max(sample.time, 2 * rival * sample.items);
  const double done = isWhole && isLast ? sample.items : ran;
  // Trials and failures count against the fastest target, and the chosen one's calls against the JVM.
  const double onJvm = isOnJvm() ? time : policy_.timeOf(setOf(kJvm), {items_}) * done / real(items_);
  const bool isAttempt = choice_.isTrial() || state_ != State::Running;
  const double overRival = std::max(time - rival * done, 0.0);
  const double loss = isAttempt ? overRival : time - onJvm;
  if (isAttempt || isStopping_) policy_.budget_.lose(overRival * policy_.weight_);
  if (!isAttempt || onJvm > time) policy_.budget_.gain((onJvm - time) * policy_.weight_);
  if (!isOnJvm()) {
    Policy::SizeClass& sized = policy_.classes_[sizeClassOf(items_)];
    sized.offloaded.add({.items = done, .time = time});
    // Resumed items may be quick only because the JIT has got further since the JVM was measured.
    if (real(resumed_) > ran / 2 && std::has_single_bit(++sized.resumingPhases) && policy_.jvm_.find(items_))
      policy_.jvm_.records.at(sizeClassOf(items_)).spentAtLastRun = -Policy::kNever;
    if (isAttempt && std::has_single_bit(choice_.targets)) device().trialLoss += loss * policy_.weight_;
    if (state_ == State::Running && std::has_single_bit(choice_.targets)) device().failures.succeeded();
  }
  if ((wasAbandoned && !choice_.isTrial()) || (choice_.isBesideJvm && sample.items == 0)) excluded_ |= choice_.targets;
  // The end of a call, when the JVM's threads run out of items, says less than what came before it.
  const Record* known = policy_.models_[choice_.targets].find(items_);
  const bool tellsMore = isWhole || isAttempt || known == nullptr || (!isOnJvm() && sample.items > known->mean.items);
  const double warmItems = kItemsToWarmResuming * (known != nullptr ? 1 : kTrialGrowth);
  if (real(resumed_) >= warmItems && real(resumed_) > sample.items / 2) {
    // One thread resumes the items of each leaf, and a core has about four.
    const double busy = choice_.isBesideJvm ? 0 : std::min(4 * sample.items / real(items_), 1.0);
    const double resuming = std::max(sample.time - sample.transfer - sample.work, 0.0);
    sample.resuming = std::min(resuming * std::max(busy, 1 / policy_.budget_.cores),
                               policy_.timeOf(setOf(kJvm), {items_}) * sample.items / real(items_));
  }
  if (state_ != State::Refused && sample.items > 0 && tellsMore)
    policy_.measured(choice_.targets, items_, sample, isWhole, loss);
}

// The slices of a shared call follow each other without a word to the scheduler, so they have one limit together.
double CallScheduler::kernelLimit() const {
  if (std::has_single_bit(choice_.targets) && state_ != State::Running) return 0;
  if (std::has_single_bit(choice_.targets) && !choice_.isBesideJvm) return choice_.limit;
  return std::max(choice_.limit - (policy_.budget_.now() - start_.time), 0.0);
}

void CallScheduler::sliced(const Sample& slice, int64_t resumed, bool wasAbandoned) {
  const std::lock_guard lock(policy_.mutex_);
  slices_.add(slice);
  slices_.overlapped = std::max(slices_.overlapped, slice.floor);
  slices_.wasAbandoned = slices_.wasAbandoned || wasAbandoned;
  resumed_ += resumed;
  // The JVM finishes an abandoned share, so the call's time counts as it is.
  if (wasAbandoned && std::has_single_bit(choice_.targets)) state_ = State::Abandoned;
}

// Members slow each other down, and their items may differ in cost. Half of a correction keeps noise from making the
// shares swing.
void CallScheduler::ranPartition(const Partition& partition, double time) {
  const std::lock_guard lock(policy_.mutex_);
  if (choice_.isBesideJvm) {
    besideJvm_ = {.items = real(partition.items), .time = std::max(time, 1.0)};
    return;
  }
  const double speed = real(partition.items) / std::max(time, 1.0);
  double& usual = policy_.classes_[sizeClassOf(items_)].speeds[partition.target];
  usual = (usual + speed) / 2;
  sharedSpeed_ += speed;
}

// The device is tried again after a back-off, because the cause may lie in the data.
void CallScheduler::refused(Target target, const std::optional<std::string>& reason) {
  const std::lock_guard lock(policy_.mutex_);
  Policy::Member& member = policy_.members_.at(target);
  state_ = State::Refused;
  excluded_ |= setOf(target);
  member.backOff(policy_.calls_);
  if (!reason) return;
  const Policy::Remainder call{items_};
  if (policy_.fastest(call, policy_.candidates(call)).targets != setOf(kJvm))
    return policy_.observer_.trace(fmt::format("passes over {}: {}", member.name, *reason));
  policy_.setChosen(items_, setOf(kJvm));
  policy_.observer_.declined(reason);
}

void CallScheduler::finish(int64_t itemsDone) {
  const std::lock_guard lock(policy_.mutex_);
  if (choice_.targets == 0) return;
  const Progress at{itemsDone < 0 ? start_.item : itemsDone, policy_.budget_.now()};
  countJvmTime(at);
  // The time of a call that throws says nothing, but such calls must not be trials for ever.
  if (itemsDone < 0 && triesDevice()) {
    device().backOff(policy_.calls_);
    policy_.trialsUnderWay_--;
  }
  if (itemsDone >= 0) endPhase(at, true);
  policy_.endCall(items_, at.time - started_, 1);
}

}  // namespace sunda
