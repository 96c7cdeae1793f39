// The policy within one call. That is a sequence of phases, in each of which one target set has the items. The JVM's
// threads take theirs in batches until they are told to stop; a device is asked about after each slice.
#pragma once

#include "runtime/policy/policy.h"

namespace sunda {

/// So many neighbouring items for one target.
struct Partition {
  Target target = kJvm;
  int64_t items = 0;
};

struct Advice {
  /// Of the next items, in order. Several are to run at the same time.
  std::vector<Partition> partitions;
  /// Unless it is kJvm: compile for it in the background now, and then tell the Policy.
  Target prepare = kJvm;
  /// Unless its target is kJvm: a trial for one of the JVM's threads to make, on leaves that none has begun, while the
  /// others go on. That thread then calls `ranPartition`.
  Partition beside;
};

class CallScheduler {
 public:
  /// Where one value decides the result, a later target's items might all be needless, so the call may not be shared.
  /// It has taken `elapsed` already, for work that the stock stream does not have.
  CallScheduler(Policy& policy, int64_t items, bool mayShare, double elapsed = 0);

  /// Asked before each slice. The advice is for `offered` items at most.
  [[nodiscard]] Advice advise(int64_t itemsDone, int64_t offered);
  /// Asked now and then by the JVM's threads. With no partitions, it is to stop and ask for advice.
  [[nodiscard]] Advice supervise(int64_t itemsDone);
  /// After this time a kernel is to be abandoned. Infinite if never, and zero if none is to start.
  [[nodiscard]] double kernelLimit() const;

  /// These three may come from the threads of a target set at the same time.
  void sliced(const Sample& slice, int64_t resumed, bool wasAbandoned);
  void ranPartition(const Partition& partition, double time);
  /// The device did not take its slice. Without a reason it only lacks a kernel.
  void refused(Target target, const std::optional<std::string>& reason);

  /// A short circuit leaves `itemsDone` below the call's items. It is below zero after an exception.
  void finish(int64_t itemsDone);

 private:
  struct Progress {
    int64_t item = 0;
    double time = 0;
  };
  enum class State : uint8_t { Running, Abandoned, Refused };

  [[nodiscard]] Sample sampleAt(Progress at) const;
  [[nodiscard]] bool goesOn(Progress at);
  [[nodiscard]] Policy::Choice chooseAt(Progress at);
  void beginPhase(Progress at, const Policy::Choice& choice);
  [[nodiscard]] Advice adviceAt(Progress at, int64_t offered);
  void endPhase(Progress at, bool isLast);
  [[nodiscard]] std::vector<Partition> partitions(int64_t items);
  [[nodiscard]] Target takeDue(Progress at);
  [[nodiscard]] Policy::Member& device() { return policy_.members_.at(std::bit_width(choice_.targets) - 1); }
  void countJvmTime(Progress at) {
    policy_.jvm_.coldTime -= (at.time - std::exchange(counted_, at.time)) * (isOnJvm() ? 1 : 0);
  }
  [[nodiscard]] bool isOnJvm() const { return choice_.targets == setOf(kJvm); }
  [[nodiscard]] bool triesDevice() const { return choice_.targets != 0 && choice_.isTrial() && !isOnJvm(); }

  Policy& policy_;
  int64_t items_;
  double started_;
  TargetSet excluded_ = 0;
  // Of the present phase.
  Policy::Choice choice_{.targets = 0};
  State state_ = State::Running;
  Progress start_;
  Sample slices_;
  int64_t resumed_ = 0;
  double sharedSpeed_ = 0;
  Sample besideJvm_;         ///< The items and time of such a trial, once it has ended.
  bool isStopping_ = false;  ///< The JVM's threads are ending the items in hand.
  /// The JVM's rate is taken from the older of these, so that it leaves out the time before the JIT had compiled the
  /// code.
  Progress older_;
  Progress newer_;
  double counted_ = started_;  ///< Until then, time has been counted towards warming up.
};

}  // namespace sunda
