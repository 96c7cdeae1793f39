// The policy within one call.
//
// A call is a sequence of phases, in each of which one target set has the items. The JVM's threads take theirs in
// batches until they are told to stop. The other target sets run intervals of a given length, and the choice is made
// again after each.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/policy/policy.h"

namespace sunda {

struct Advice {
  /// Of the next items, in order. Several are to run at the same time.
  std::vector<Partition> partitions;
  /// Compile for each of these in the background now, and then tell the Policy.
  TargetSet prepare = 0;
};

class CallScheduler {
 public:
  using Time = Policy::Time;

  CallScheduler(Policy& policy, int64_t items, Time now);

  /// Asked before each slice. The advice is for `offered` items at most.
  [[nodiscard]] Advice advise(int64_t itemsDone, int64_t offered, Time now);
  /// Asked now and then while the JVM has the items by itself. Advice with no partitions means that it is to stop and
  /// ask.
  [[nodiscard]] Advice supervise(int64_t itemsDone, Time now);
  /// The first value decides the result, so a later target's items might all be needless.
  void forbidSharing();

  /// These three may come from the threads of a target set at the same time.
  void sliced(const Sample& slice);
  /// From the start of all partitions until this one was done.
  void ranPartition(const Partition& partition, Time time);
  /// The device did not take its slice, so the time since the last advice does not count against it. Without a reason
  /// it only lacks a kernel, and may come back.
  void refused(Target target, const std::optional<std::string>& reason);

  /// A short circuit leaves `itemsDone` below the call's items.
  void finish(int64_t itemsDone, Time now);
  /// Instead, after an exception. Its time says nothing, but calls that keep throwing must not be trials for ever.
  void abandon();

 private:
  struct Progress {
    int64_t item = 0;
    double time = 0;
  };

  struct Phase {
    TargetSet targets = 0;
    Progress start;
    Sample ran;            ///< Its intervals so far.
    double rivalRate = 0;  ///< Of the fastest other, if this is a trial.
    double coldLoss = 0;   ///< Of a kernel's first run, which is part of the cost of compiling it.
    bool isProbing = false;
    std::optional<Sample> lastProbe;
  };

  struct Interval {
    Progress start;
    int64_t end = 0;
    Sample slices;
    std::map<Target, Sample> partitions;
    bool wasRefused = false;
  };

  void begin(const Policy::Choice& choice, Progress at);
  void beginInterval(int64_t items, Progress at);
  [[nodiscard]] int64_t firstProbe(const Policy::Choice& choice, int64_t left) const;
  [[nodiscard]] int64_t intervalLength(int64_t left, double time, double lastInterval) const;
  [[nodiscard]] bool isIntervalOver(Progress at) const;
  [[nodiscard]] Sample endInterval(Progress at);
  void afterInterval(Progress at);
  /// The items of the next probe; zero if the trial is lost, nothing if it is won.
  [[nodiscard]] std::optional<int64_t> nextProbe(const Sample& interval, bool wasCold, int64_t left);
  void observe(const Sample& interval);
  [[nodiscard]] std::optional<Policy::Choice> watchJvm(Progress at);
  [[nodiscard]] Sample jvmSample(Progress at) const;
  void endPhase(Progress at, bool isWhole);
  [[nodiscard]] TargetSet takeDue(Progress at);
  [[nodiscard]] Policy::Remainder remainderAt(Progress at) const {
    return {items_, items_ - at.item, failed_, beaten_};
  }
  [[nodiscard]] double recentRate(Progress at) const { return (at.time - older_.time) / real(at.item - older_.item); }
  [[nodiscard]] bool isPromising(double rivalRate) const;
  [[nodiscard]] bool isOnHost() const;
  [[nodiscard]] bool isOnJvm() const { return phase_.targets == setOf(kJvm); }

  Policy& policy_;
  int64_t items_;
  double started_;
  TargetSet failed_ = 0;
  TargetSet beaten_ = 0;
  Phase phase_;
  Interval interval_;
  /// The JVM's rate is taken from the older of these, so that it leaves out the time before the JIT had compiled the
  /// code.
  Progress older_;
  Progress newer_;
  std::optional<Policy::Choice> next_;  ///< While the JVM's threads finish their present batches.
};

}  // namespace sunda
