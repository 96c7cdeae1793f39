// The adaptive policy: which target is to run a pipeline's items, decided from the times of earlier ones. It reads no
// clock and knows no device, so tests can drive it with simulated ones. CallScheduler applies it within a call.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "runtime/policy/comparison.h"
#include "runtime/policy/compile_policy.h"
#include "runtime/policy/cost_model.h"
#include "runtime/policy/work_split.h"
#include "runtime/support/backoff.h"

namespace sunda {

/// The least time in which the JVM can be measured. A shorter call never changes targets in its middle.
inline constexpr double kShortestPhase = 20 * kMillisecond;

class Policy {
 public:
  using Time = std::chrono::nanoseconds;

  /// Both are called under the policy's lock.
  struct Observer {
    /// Each decision, with the numbers behind it.
    std::function<void(const std::string& line)> trace;
    /// Why a size of call now stays on the JVM, or nothing if it leaves it.
    std::function<void(const std::optional<std::string>& reason)> declined;
  };

  /// With `searches`, more devices may be added when kSearch is prepared.
  Policy(Observer observer, bool searches) : observer_(std::move(observer)), compilePolicy_(searches) {}

  void addTarget(CompilePolicy::TargetInfo target);

  /// Zero if the call is to run under a CallScheduler. Otherwise so many calls of about this size, this one first, are
  /// for the stock implementation.
  [[nodiscard]] int plan(int64_t items);
  /// The time of the first of those calls.
  void ranStock(int64_t items, Time time);

  /// As in CompilePolicy.
  void needsPreparing(Target target, bool hasKernel);
  void prepared(Target target, uint64_t memoryBytes, bool hasNewKernel);
  /// The search for GPUs has found that an item moves at least so many bytes. False if no bus is likely to move them in
  /// time: the search is then postponed, before it has loaded a driver.
  [[nodiscard]] bool continuesSearch(double bytesPerItem);
  /// The target will never be of use, or the search is over.
  void dismiss(Target target);
  /// Those that are to be prepared now that another has been.
  [[nodiscard]] TargetSet takeDue();
  [[nodiscard]] bool hasGivenUp() const;
  /// Whether some device has a kernel.
  [[nodiscard]] bool hasDevice() const;
  /// Whether the call that asked for a kernel is long enough to repay one of its own.
  [[nodiscard]] bool preparesForLongCall() const;

  /// For each size of call that a device has been measured on.
  [[nodiscard]] std::vector<Comparison> comparisons() const;

 private:
  friend class CallScheduler;

  /// A target set may still be warming up until it has run so many calls of a size.
  static constexpr int kWarmUpRuns = 5;
  /// The fraction of a pipeline's time that trials may lose.
  static constexpr double kTrialFraction = 0.02;

  /// A target set's history with one size of call.
  struct Record {
    int runs = 0;
    double lastLoss = 0;
    double spentAtLastRun = 0;
    int64_t callsAtLastRun = 0;
    Backoff backoff;
    int64_t retryAtCall = 0;     ///< The back-off, as a number of calls of this size.
    bool wasTooSmall = false;    ///< The trace has said that a slice would not fit in its memory.
    std::optional<Split> split;  ///< For a set of several targets.
  };

  struct SizeClass {
    std::map<TargetSet, Record> records;
    int64_t lastItems = 0;
    int64_t calls = 0;
    double items = 0;
    double spent = 0;
    int stockCalls = 1;
    TargetSet announced = 0;  ///< The fastest, as the observer was last told.
    /// The fastest target set and its work for an item when the others were last compared with it. A change shows that
    /// their measurements are out of date.
    TargetSet baselineTargets = 0;
    double baselineWork = 0;
  };

  /// The items that a choice is for: the last so many of a call.
  struct Remainder {
    int64_t items = 0;
    int64_t left = 0;
    TargetSet failed = 0;  ///< Targets that have failed in this call.
    TargetSet beaten = 0;  ///< Those that have lost a trial in it, but may still run beside others.
  };

  struct Estimate {
    TargetSet targets = setOf(kJvm);
    double time = 0;
  };

  struct Choice {
    TargetSet targets = setOf(kJvm);
    Estimate fastest;  ///< If that is another, the choice is a trial.
  };

  [[nodiscard]] SizeClass& classOf(int64_t items) { return classes_[sizeClassOf(items)]; }
  [[nodiscard]] Record& recordOf(TargetSet targets, int64_t items) { return classOf(items).records[targets]; }
  [[nodiscard]] std::optional<double> timeOf(TargetSet targets, const Remainder& rest) const;
  [[nodiscard]] double optimisticTimeOf(TargetSet targets, const Remainder& rest);
  /// What a rival has to beat.
  [[nodiscard]] double timeToBeat(const Estimate& best, const Remainder& rest);
  [[nodiscard]] double sharedBytes(int64_t items) const;
  [[nodiscard]] TargetSet available(const Remainder& rest);
  [[nodiscard]] std::vector<TargetSet> candidates(const Remainder& rest);
  /// The factor on a target set's time when it is compared with others.
  [[nodiscard]] double hysteresis(TargetSet targets, int64_t items) const;
  /// `running` is the target set that has the items now, with its time at the rate just measured.
  [[nodiscard]] Estimate fastest(const Remainder& rest, const std::optional<Estimate>& running = std::nullopt);
  [[nodiscard]] Choice choose(const Remainder& rest, const std::optional<Estimate>& running = std::nullopt);
  [[nodiscard]] TargetSet bestWarmingUp(const Remainder& rest, const Estimate& best);
  [[nodiscard]] TargetSet untriedSplit(const Remainder& rest, const Estimate& best);
  [[nodiscard]] TargetSet dueForRetrial(int64_t items, const Estimate& best);
  void traceTrial(const Choice& choice, const Remainder& rest);

  [[nodiscard]] CompilePolicy::Need need(const Remainder& rest, double unrecorded, std::optional<double> rate);
  [[nodiscard]] TargetSet takeDue(const CompilePolicy::Need& need);
  void addWhole(TargetSet targets, const Sample& call);
  void spend(int64_t items, double time, int calls);
  /// A target set has stopped running items of a call, and its model has what it took. `loss` is against the fastest
  /// other.
  void record(TargetSet targets, int64_t items, double time, double loss);
  void watchWork(TargetSet targets, int64_t items);
  void failed(Target target, int64_t items, const std::optional<std::string>& reason);
  void announce(int64_t items);
  [[nodiscard]] std::string describe(TargetSet targets, int64_t items) const;

  Observer observer_;
  mutable std::mutex mutex_;
  CompilePolicy compilePolicy_;
  std::map<TargetSet, CostModel> models_{{setOf(kJvm), {}}};
  std::map<int, SizeClass> classes_;
  int64_t jvmRuns_ = 0;
  double jvmSpent_ = 0;
  bool mayShare_ = true;
  double leastBytesPerItem_ = 0;
  /// Of the calls that something was last prepared for.
  CompilePolicy::Need lastNeed_;
  /// Of the calls that a device could shorten.
  double spent_ = 0;
  int64_t calls_ = 0;
  /// What trials of targets that are warming up have lost, less kTrialFraction of the time since.
  double explorationLoss_ = 0;
};

}  // namespace sunda
