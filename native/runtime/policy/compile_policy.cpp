#include "runtime/policy/compile_policy.h"

#include <algorithm>
#include <bit>

#include "runtime/policy/cost_model.h"

namespace sunda {
namespace {

/// Compiling takes up to a few tenths of a second from the program's cores. A GPU takes longer to open, and closing it
/// delays the JVM's exit.
constexpr double kWorthTheCpu = 500 * kMillisecond;
constexpr double kWorthAGpu = 1000 * kMillisecond;
/// A few calls of this length repay that, so preparing starts during the first ones.
constexpr double kCallThatRepays = 50 * kMillisecond;
constexpr int64_t kCallsJudgedByLength = 2;
constexpr double kWorthAGpuForLongCalls = 150 * kMillisecond;
/// Each further device is less likely to be better.
constexpr double kWorthAnotherGpu = 1000 * kMillisecond;
/// A GPU is ready within a few calls of this length, and nearly always wins them.
constexpr double kCallThatAwaitsAGpu = 200 * kMillisecond;
constexpr double kLongestWaitForAGpu = 1500 * kMillisecond;
/// After so long a GPU is opened anyway: its bus may be faster than assumed, or it may work in place.
constexpr double kWorthMeasuringTheBus = 10'000 * kMillisecond;

}  // namespace

std::vector<Target> membersOf(TargetSet targets) {
  std::vector<Target> members;
  for (; targets != 0; targets &= targets - 1) members.push_back(std::countr_zero(targets));
  return members;
}

void CompilePolicy::addTarget(TargetInfo target) {
  if (size() < kSearch) members_.push_back({std::move(target)});
}

std::string CompilePolicy::nameOf(TargetSet targets) const {
  std::string name;
  for (const Target target : membersOf(targets & ~setOf(kJvm))) {
    name += (name.empty() ? "" : " with ") + (target == kSearch ? "the GPUs' drivers" : members_.at(target).name);
  }
  return (targets & setOf(kJvm)) == 0 ? name : name + (name.empty() ? "" : " with ") + members_.at(kJvm).name;
}

TargetSet CompilePolicy::inState(State state) const {
  TargetSet targets = 0;
  for (Target target = 0; target < size(); target++) targets |= members_[target].state == state ? setOf(target) : 0;
  return targets;
}

bool CompilePolicy::hasGivenUp() const {
  return search_ == State::Unwanted && static_cast<Target>(std::popcount(inState(State::Unwanted))) == size() - 1;
}

bool CompilePolicy::isBusBound(const Need& need) { return need.bus > need.best && need.spent < kWorthMeasuringTheBus; }

bool CompilePolicy::awaitsGpu() const {
  return search_ == State::Preparing || std::ranges::any_of(members_, [](const Member& member) {
           return !member.onHost &&
                  (member.state == State::Preparing || (member.state == State::Ready && !member.isMeasured));
         });
}

bool CompilePolicy::repaysAnotherGpu(const Need& need) const {
  return need.spent - spentAtLastGpu_ + (awaitsGpu() ? 0 : need.remaining) >= kWorthAnotherGpu;
}

bool CompilePolicy::isCpuDue(const Need& need) const {
  // Once calls have been found too short, one that is a little slower changes nothing.
  const bool repaysSoon = need.calls < kCallsJudgedByLength && need.jvm >= kCallThatRepays;
  if (need.savable < kWorthTheCpu && !repaysSoon) return false;
  if (need.jvm >= kCallThatAwaitsAGpu && (awaitsGpu() || nextGpu(need) != 0)) {
    return awaitsGpu() && need.spent - spentAtLastGpu_ >= kLongestWaitForAGpu;
  }
  return need.best * kMostGainOnTheHost > need.jvm;
}

// Memory is known only of GPUs that are open already, so those come first.
TargetSet CompilePolicy::nextGpu(const Need& need) const {
  if (need.savable < (need.jvm < kCallThatRepays ? kWorthAGpu : kWorthAGpuForLongCalls) || isBusBound(need)) return 0;
  if (search_ == State::Unprepared) return setOf(kSearch);
  const Member* next = nullptr;
  bool hasGpu = false;
  for (const Member& member : members_) {
    if (member.onHost || member.state == State::Unwanted) continue;
    if (member.state == State::Preparing) return 0;
    const bool isNew = member.state == State::Unprepared && !member.hadKernel;
    hasGpu = hasGpu || !isNew;
    if (isNew && (next == nullptr || member.memoryBytes > next->memoryBytes)) next = &member;
  }
  return next == nullptr || (hasGpu && !repaysAnotherGpu(need)) ? 0 : setOf(next - members_.data());
}

TargetSet CompilePolicy::due(const Need& need) const {
  if (need.jvm < kLeastDeviceTime) return 0;
  TargetSet due = nextGpu(need);
  for (Target target = 0; target < size(); target++) {
    const Member& member = members_[target];
    const bool isDue = member.state == State::Unprepared
                           ? member.hadKernel || (member.onHost && isCpuDue(need))
                           : member.state == State::Ready && member.better == State::Unprepared;
    due |= isDue ? setOf(target) : 0;
  }
  return due;
}

void CompilePolicy::preparing(TargetSet targets, const Need& need) {
  for (const Target target : membersOf(targets)) {
    Member* member = target == kSearch ? nullptr : &members_.at(target);
    if (member == nullptr || (!member->onHost && !member->hadKernel)) spentAtLastGpu_ = need.spent;
    (member == nullptr ? search_ : member->state == State::Ready ? member->better : member->state) = State::Preparing;
  }
}

void CompilePolicy::prepared(Target target, uint64_t memoryBytes, bool hasNewKernel) {
  Member& member = members_.at(target);
  if (member.state == State::Unwanted) return;
  member.memoryBytes = memoryBytes;
  member.state = State::Ready;
  member.better = State::Unwanted;
  member.hadKernel = true;
  member.isWarm = member.isWarm && !hasNewKernel;
}

void CompilePolicy::measured(TargetSet targets) {
  for (const Target target : membersOf(targets)) members_.at(target).isMeasured = true;
}

void CompilePolicy::dismiss(Target target) {
  (target == kSearch ? search_ : members_.at(target).state) = State::Unwanted;
}

void CompilePolicy::needsPreparing(Target target, bool hasKernel) {
  Member& member = members_.at(target);
  if (member.state != State::Ready) return;
  if (!hasKernel) {
    member.state = State::Unprepared;
  } else if (member.better == State::Unwanted) {
    member.better = State::Unprepared;
  }
}

}  // namespace sunda
