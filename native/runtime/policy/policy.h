// The adaptive policy of one pipeline. It has three rules:
//
// 1. Prepare a device when it could have saved more than that costs, and the budget allows (preparation.cpp).
// 2. Try a target whose optimistic time wins, on as many items as the budget allows (trials.cpp).
// 3. Switch, or share a call, when the expected gain exceeds the noise (policy.cpp).
//
// It knows no device and has only the budget's clock, so tests can simulate both. CallScheduler applies it in a call.
#pragma once

#include <array>
#include <bit>
#include <limits>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "runtime/policy/budget.h"
#include "runtime/policy/comparison.h"
#include "runtime/policy/cost_model.h"
#include "runtime/support/backoff.h"

namespace sunda {

/// The JVM's threads, or a device by the order in which they were added.
using Target = uint32_t;
inline constexpr Target kJvm = 0;
inline constexpr Target kMostTargets = 32;
/// With a bit for each target. Its members run parts of one call at the same time.
using TargetSet = uint32_t;
[[nodiscard]] constexpr TargetSet setOf(Target target) { return TargetSet{1} << target; }

/// What a pipeline's code shows of its speed. The first two are for any GPU.
struct KernelLimits {
  double bytesPerItem = 0;                                          ///< That cross the bus, at least.
  double threadsPerItem = std::numeric_limits<double>::infinity();  ///< At most.
  double jvmTimePerItem = 0;  ///< What one of the JVM's threads is left with, at least.
};

/// What one run of a program leaves the next about a pipeline.
struct Lesson {
  double calls = 0;
  double compileTime = 0;  ///< Of a kernel that was not ready in time, and so is not in the cache.
  // For GPUs and for the CPU device.
  std::array<bool, 2> mayWin{};
  std::array<double, 2> rest{};  ///< If they lost: the pipeline's time until they are worth another try.
  bool hasCpuKernel = false;
  /// A device clearly beat a warm JVM, so for so many more runs it need not wait for the JIT.
  int trustedRuns = 0;
};

class Policy {
 public:
  /// Both are called under the policy's lock.
  struct Observer {
    std::function<void(const std::string& line)> trace;
    /// Why a size of call now stays on the JVM, or nothing if it leaves it.
    std::function<void(const std::optional<std::string>& reason)> declined;
  };

  /// The calls of a nested pipeline run on all cores at once, inside the items of another.
  Policy(Budget& budget, Observer observer, const Lesson& lesson = {}, bool isNested = false);

  /// Adds or renames one. Those `onHost` use the cores of the JVM's threads.
  void setTarget(Target target, const std::string& name, bool onHost);
  /// Zero if the call is to run under a CallScheduler. Otherwise so many calls of about this size, this one first and
  /// `mostCalls` at most, are for the stock implementation.
  [[nodiscard]] int plan(int64_t items, int mostCalls);
  /// The time of the first of those calls.
  void ranStock(int64_t items, double time);

  enum class Outcome : uint8_t { NewKernel, SameKernel, Postponed, Useless };
  /// Ends a preparation that took so much of a core's time. Useless may also be said of a target that had none.
  void prepared(Target target, Outcome outcome, double cpuTime);
  /// The preparation under way has found that it would take so long, and is about to end as Postponed.
  void postpone(Target target, double compileTime);
  /// A call found no kernel for its objects, or one that asks for a better. With `keepsPresent`, later calls may use
  /// those that there are.
  void needsPreparing(Target target, bool keepsPresent);
  /// Whether the preparation under way is still worth a kernel, and opening a GPU.
  [[nodiscard]] bool isWorthPreparing(Target target, const KernelLimits& limits);
  /// Whether the call that asked for a kernel is long enough to repay one of its own.
  [[nodiscard]] bool preparesForLongCall() const;
  /// What the preparation under way may take.
  struct Allowance {
    double atFullSpeed = 0;
    double coreShare = 1;    ///< Of one core, after that time.
    bool mayPutOff = false;  ///< It is then to be given up for now, and not just slowed.
  };
  [[nodiscard]] Allowance allowanceOf(Target target) const;
  [[nodiscard]] bool hasMeasuredJvm() const;
  [[nodiscard]] bool hasDevice() const;
  [[nodiscard]] bool hasGivenUp() const;

  [[nodiscard]] std::vector<Comparison> comparisons() const;
  /// Nothing if the pipeline was too short to matter.
  [[nodiscard]] std::optional<Lesson> lesson() const;

 private:
  friend class CallScheduler;
  static constexpr double kNever = std::numeric_limits<double>::infinity();

  struct Member {
    std::string name;
    bool onHost = false;
    bool hasKernel = false;
    bool wantsKernel = true;
    bool isUseless = false;
    std::optional<double> preparingSince;
    double postponedTime = 0;  ///< What its next kernel is expected to take, if that is known.
    double charged = 0;        ///< To the budget, for the preparation under way.
    double setUpTime = 0;      ///< All its preparations so far.
    double setUpLoss = 0;
    double trialLoss = 0;
    Backoff failures;
    double retryAtCall = 0;

    void backOff(double calls) {
      failures.failed();
      retryAtCall = calls + 1 + real(failures.take(INT64_MAX));
    }
  };

  struct SizeClass {
    int64_t lastItems = 0;
    int64_t calls = 0;
    int stockCalls = 1;
    double longest = 0;  ///< Of the calls since a device was first tried.
    uint64_t resumingPhases = 0;
    Sample offloaded;
    TargetSet chosen = 0;
    std::map<Target, double> speeds;  ///< Of targets while they share a call, in items a nanosecond.
  };

  /// The items that a choice is for: the last so many of a call.
  struct Remainder {
    int64_t items = 0;
    int64_t left = items;
    TargetSet excluded = 0;
    TargetSet running = 0;
  };

  struct Choice {
    TargetSet targets = setOf(kJvm);
    TargetSet fastest = targets;  ///< If that is another, the choice is a trial.
    double time = 0;              ///< Of the fastest, for all that is left.
    int64_t items = 0;
    double limit = kNever;     ///< A kernel is abandoned after this time.
    bool isBesideJvm = false;  ///< The JVM goes on with the other items until this trial ends.

    [[nodiscard]] bool isTrial() const { return targets != fastest; }
  };

  /// What a trial may lose, and what its kernel may.
  struct Stakes {
    double all = 0;
    double kernel = 0;
  };

  [[nodiscard]] double latencyOf(TargetSet targets, const Remainder& rest) const;
  [[nodiscard]] double timeOf(TargetSet targets, const Remainder& rest) const;
  [[nodiscard]] double optimisticTimeOf(TargetSet targets, const Remainder& rest) const;
  [[nodiscard]] double leastTimeOf(Target device, const Remainder& rest) const;
  [[nodiscard]] std::vector<TargetSet> candidates(const Remainder& rest);
  [[nodiscard]] bool isGpu(TargetSet one) const {
    return std::has_single_bit(one) && !members_[std::countr_zero(one)].onHost;
  }
  /// For how much longer a call with so much `left` will surely last. An early estimate can be a hundred times too
  /// long.
  [[nodiscard]] double ahead(double left) const {
    const double onJvm = kJitWarmUp - jvm_.coldTime;
    return std::min(left, onJvm * onJvm / kJitWarmUp) * weight_;
  }
  [[nodiscard]] double biasOf(TargetSet targets, const Remainder& rest);
  [[nodiscard]] Choice fastest(const Remainder& rest, const std::vector<TargetSet>& candidates);
  [[nodiscard]] double uploadStake(Target device, const Remainder& rest, const Choice& best) const;
  [[nodiscard]] double firstTimeOf(double rival) const;
  [[nodiscard]] Stakes stakesOf(TargetSet targets, const Remainder& rest, const Choice& best) const;
  [[nodiscard]] std::optional<Choice> trialOf(TargetSet targets, const Remainder& rest, const Choice& best) const;
  [[nodiscard]] std::optional<Choice> trialBesideJvm(TargetSet gpu, const Remainder& rest, const Choice& best,
                                                     bool mayWin) const;
  [[nodiscard]] Choice choose(const Remainder& rest);
  void measured(TargetSet targets, int64_t items, Sample sample, bool isWhole, double loss);
  [[nodiscard]] bool outdatesJvm(const CostModel& device, int64_t items, const Sample& sample) const;
  void followWork(TargetSet chosen, int64_t items);
  void endCall(int64_t items, double time, int calls);
  /// Whether that is a change.
  bool setChosen(int64_t items, TargetSet targets);
  void announce(int64_t items);
  void traceChoice(const Choice& choice, const Remainder& rest) const;
  [[nodiscard]] std::string nameOf(TargetSet targets) const;

  /// What a device that takes `least` for a call could have saved, where a call takes `best` now.
  [[nodiscard]] double savable(int64_t items, double best, double least) const;
  [[nodiscard]] bool opensGpu(Target target) const;
  [[nodiscard]] double compileTimeOf(Target target) const;
  [[nodiscard]] double setUpLossOf(Target target) const;
  /// Whether it is being prepared, or may yet prove to take less than `best` for a call.
  [[nodiscard]] bool hasItsChance(Target device, int64_t items, const Choice& choice, double best) const;
  /// Whether the CPU device may be prepared during that chance.
  [[nodiscard]] bool leavesTimeForHost(Target device, int64_t items, const Choice& choice, double best) const;
  /// kJvm if none is.
  [[nodiscard]] Target due(const Remainder& rest, const Choice& choice) const;
  void beginPreparing(Target target, int64_t items, double left);

  Budget& budget_;
  Observer observer_;
  Lesson earlier_;
  double weight_;  ///< What a call's time is to the process.
  mutable std::mutex mutex_;
  std::vector<Member> members_{{.name = "the JVM", .onHost = true, .hasKernel = true, .wantsKernel = false}};
  mutable std::map<TargetSet, CostModel> models_{{setOf(kJvm), {.coldTime = kJitWarmUp}}};
  CostModel& jvm_ = models_.begin()->second;
  std::map<int, SizeClass> classes_;
  bool mayShare_ = true;
  int trialsUnderWay_ = 0;  ///< Of devices. Calls that run at the same time would all pay for the same finding.
  double compileTime_ = earlier_.compileTime;  ///< Of the latest kernel.
  KernelLimits limits_;
  int64_t preparedItems_ = 0;  ///< Of the call that last had something prepared.
  // Of the calls that a device could shorten.
  double spent_ = 0;
  double calls_ = 0;
  double items_ = 0;
};

}  // namespace sunda
