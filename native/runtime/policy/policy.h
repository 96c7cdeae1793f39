// The adaptive policy: who is to run a pipeline's items, decided from the times of earlier ones. It reads no clock and
// knows no device, so tests can drive it with simulated ones. Course applies it within a call.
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

namespace sunda {

/// Enough to time the JVM by, and so the least that a call must take for a hand-over in its middle to make sense.
inline constexpr double kShortestStint = 20 * kMillisecond;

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

  /// With `searches`, more devices may be enlisted when kSearch is prepared.
  Policy(Observer observer, bool searches) : observer_(std::move(observer)), roster_(searches) {}

  void enlist(Roster::Candidate candidate);

  /// Zero if the call is to run under a Course. Otherwise so many calls of about this size, this one first, are for the
  /// stock implementation.
  [[nodiscard]] int plan(int64_t items);
  /// The time of the first of those calls.
  void ranStock(int64_t items, Time time);

  /// As in Roster.
  void needsPreparing(Taker taker, bool hasKernel);
  void prepared(Taker taker, uint64_t memoryBytes, bool hasNewKernel);
  /// The search has found that an item moves at least so many bytes. False if it should end there, for the present.
  [[nodiscard]] bool screened(double bytesPerItem);
  /// The taker will never be of use, or the search is over.
  void dismiss(Taker taker);
  /// Those that are to be prepared now that another has been.
  [[nodiscard]] Team takeDue();
  [[nodiscard]] bool isHopeless() const;
  /// Whether some device has a kernel.
  [[nodiscard]] bool hasDevice() const;
  /// Whether the call that asked for a kernel is long enough to repay one of its own.
  [[nodiscard]] bool preparesForLongCall() const;

  /// For each size of call that a device has been measured on.
  [[nodiscard]] std::vector<Comparison> comparisons() const;

 private:
  friend class Course;

  /// A team may still be warming up until it has run so many calls of a size.
  static constexpr int kSettledRuns = 5;
  /// The share of a pipeline's time that trials may lose.
  static constexpr double kTrialShare = 0.02;

  /// How a team has fared with a size of call.
  struct Record {
    int runs = 0;
    double lastLoss = 0;
    double spentAtLastRun = 0;
    int64_t callsAtLastRun = 0;
    int failuresInARow = 0;
    int64_t restsUntilCall = 0;
    bool isPassedOver = false;
    std::optional<Split> split;  ///< For a team of several.
  };

  struct SizeClass {
    std::map<Team, Record> records;
    int64_t lastItems = 0;
    int64_t calls = 0;
    double items = 0;
    double spent = 0;
    int stockCalls = 1;
    Team announced = 0;
    /// The work of an item on the fastest team, when the others were last compared with that.
    Team gauge = 0;
    double gaugedWork = 0;
  };

  /// The items that a choice is for: the last so many of a call.
  struct Stretch {
    int64_t items = 0;
    int64_t left = 0;
    Team failed = 0;  ///< Takers that have failed in this call.
    Team beaten = 0;  ///< Those that have lost a trial in it, but may still be of use in a team.
  };

  struct Estimate {
    Team team = teamOf(kJvm);
    double time = 0;
  };

  struct Choice {
    Team team = teamOf(kJvm);
    Estimate fastest;  ///< If that is another, the choice is a trial.
  };

  [[nodiscard]] SizeClass& classOf(int64_t items) { return classes_[sizeClassOf(items)]; }
  [[nodiscard]] Record& recordOf(Team team, int64_t items) { return classOf(items).records[team]; }
  [[nodiscard]] std::optional<double> timeOf(Team team, const Stretch& stretch) const;
  [[nodiscard]] double hopeOf(Team team, const Stretch& stretch);
  /// What a rival has to beat.
  [[nodiscard]] double markOf(const Estimate& best, const Stretch& stretch);
  [[nodiscard]] double sharedBytes(int64_t items) const;
  [[nodiscard]] Team available(const Stretch& stretch);
  [[nodiscard]] std::vector<Team> teams(const Stretch& stretch);
  [[nodiscard]] double handicap(Team team, int64_t items) const;
  /// `running` is a team that has the items now, with its time by what it has just shown.
  [[nodiscard]] Estimate fastest(const Stretch& stretch, const std::optional<Estimate>& running = std::nullopt);
  [[nodiscard]] Choice choose(const Stretch& stretch, const std::optional<Estimate>& running = std::nullopt);
  [[nodiscard]] Team unsettled(const Stretch& stretch, const Estimate& best);
  [[nodiscard]] Team newTeam(const Stretch& stretch, const Estimate& best);
  [[nodiscard]] Team overdue(int64_t items, const Estimate& best);
  void traceTrial(const Choice& choice, const Stretch& stretch);

  [[nodiscard]] Roster::Need need(const Stretch& stretch, double unrecorded, std::optional<double> rate);
  [[nodiscard]] Team takeDue(const Roster::Need& need);
  void addWhole(Team team, const Sample& call);
  void spend(int64_t items, double time, int calls);
  /// A team has stopped running items of a call, and its model has what it took. `loss` is against the fastest other.
  void record(Team team, int64_t items, double time, double loss);
  void watchWork(Team team, int64_t items);
  void failed(Taker taker, int64_t items, const std::optional<std::string>& reason);
  void announce(int64_t items);
  [[nodiscard]] std::string describe(Team team, int64_t items) const;

  Observer observer_;
  mutable std::mutex mutex_;
  Roster roster_;
  std::map<Team, CostModel> models_{{teamOf(kJvm), {}}};
  std::map<int, SizeClass> classes_;
  int64_t jvmRuns_ = 0;
  double jvmSpent_ = 0;
  bool mayShare_ = true;
  double leastBytesPerItem_ = 0;
  /// Of the calls that something was last prepared for.
  Roster::Need lastNeed_;
  /// Of the calls that a device could shorten.
  double spent_ = 0;
  int64_t calls_ = 0;
  /// What trials of the unsettled have lost. A fixed share of all time pays it off.
  double debt_ = 0;
};

}  // namespace sunda
