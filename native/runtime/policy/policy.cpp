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
constexpr double kOverdraft = 50 * kMillisecond;
constexpr double kOverdraftWhenAhead = 250 * kMillisecond;
/// An unsettled team is tried unless even its floor is this much behind.
constexpr double kBenefitOfDoubt = 1.1;
/// The JVM's own compiler may still shorten a call to these shares: after one brief run, and after two of any length.
constexpr double kBriefRun = 400 * kMillisecond;
constexpr double kAfterABriefRun = 0.125;
constexpr double kAfterTwoRuns = 0.75;
constexpr int64_t kCallsBetweenTrials = 16;

/// Handicaps: what a team of several, a device whose memory the call fills, or a change in mid-call must gain.
constexpr double kSharingHandicap = 1.05;
constexpr double kFullMemoryHandicap = 0.1;
constexpr double kChangeHandicap = 1.1;
/// A few short calls cannot tell a near tie from noise, and then the JVM keeps them.
constexpr double kJvmHandicap = 0.87;
/// Shorter calls are not shared, and in longer ones a team is tried before its members have settled.
constexpr double kLeastSharedTime = 2 * kMillisecond;
constexpr double kSharedAtOnce = 400 * kMillisecond;

double real(int64_t items) { return static_cast<double>(items); }

}  // namespace

std::optional<double> Policy::timeOf(Team team, const Stretch& stretch) const {
  const auto model = models_.find(team);
  if (model == models_.end() || (!std::has_single_bit(team) && !model->second.knows(stretch.items))) return {};
  const auto costs = model->second.costs(stretch.items);
  return costs ? std::optional(costs->time(real(stretch.left))) : std::nullopt;
}

double Policy::hopeOf(Team team, const Stretch& stretch) {
  const CostModel& model = models_[team];
  const double floor = model.floor(stretch.items, stretch.left);
  if (team != teamOf(kJvm)) {
    const bool isOnHost = std::has_single_bit(team) && roster_[std::countr_zero(team)].onHost;
    const double onHost = isOnHost ? models_[teamOf(kJvm)].floor(stretch.items, stretch.left) / kMostGainOnTheHost : 0;
    return std::max({floor, onHost, kLeastDeviceTime});
  }
  // The JVM has no fixed cost to speak of.
  const double time = model.knows(stretch.items) ? floor : timeOf(team, stretch).value_or(0);
  if (jvmRuns_ > 2) return time;
  return time * (jvmRuns_ < 2 && jvmSpent_ < kBriefRun ? kAfterABriefRun : kAfterTwoRuns);
}

// A card's first calls take several times as long as its later ones. Trying others against those would be wasted.
double Policy::markOf(const Estimate& best, const Stretch& stretch) {
  const bool isWarmingUp = best.team != teamOf(kJvm) && recordOf(best.team, stretch.items).runs < kSettledRuns;
  return isWarmingUp ? std::min(best.time, hopeOf(best.team, stretch)) : best.time;
}

/// The bytes that even the smallest slice needs. They are the same on every device.
double Policy::sharedBytes(int64_t items) const {
  double bytes = 0;
  for (const auto& [team, model] : models_) {
    if (model.knowsWhole(items) && std::has_single_bit(team)) bytes = std::max(bytes, model.costs(items)->bytes.fixed);
  }
  return bytes;
}

Team Policy::available(const Stretch& stretch) {
  Team takers = teamOf(kJvm);
  for (const Taker taker : membersOf(roster_.ready() & ~stretch.failed & ~takers)) {
    Record& record = recordOf(teamOf(taker), stretch.items);
    const auto memory = static_cast<double>(roster_[taker].memoryBytes);
    const double needed = record.runs == 0 && memory > 0 ? sharedBytes(stretch.items) : 0;
    if (needed > memory && !std::exchange(record.isPassedOver, true)) {
      observer_.trace(fmt::format("passes over {}: each slice of {} items needs {:.0f} MB, and it has {:.0f} MB free",
                                  roster_[taker].name, stretch.items, needed / 1e6, memory / 1e6));
    }
    if (needed <= memory && classOf(stretch.items).calls >= record.restsUntilCall) takers |= teamOf(taker);
  }
  return takers;
}

std::vector<Team> Policy::teams(const Stretch& stretch) {
  const Team takers = available(stretch);
  std::vector<Team> teams;
  for (const Taker taker : membersOf(takers & ~stretch.beaten)) teams.push_back(teamOf(taker));
  for (const auto& [team, record] : classOf(stretch.items).records) {
    if (record.split && (team & ~takers) == 0 && timeOf(team, stretch)) teams.push_back(team);
  }
  return teams;
}

double Policy::handicap(Team team, int64_t items) const {
  if (team == teamOf(kJvm)) return models_.at(team).costs(items)->time(real(items)) < kSharedAtOnce ? kJvmHandicap : 1;
  if (!std::has_single_bit(team)) return kSharingHandicap;
  const auto memory = static_cast<double>(roster_[std::countr_zero(team)].memoryBytes);
  if (memory == 0) return 1;
  return 1 + kFullMemoryHandicap * std::min(models_.at(team).costs(items)->bytes.at(real(items)) / memory, 1.0);
}

Policy::Estimate Policy::fastest(const Stretch& stretch, const std::optional<Estimate>& running) {
  Estimate best = running.value_or(Estimate{});
  double least = running ? running->time / kChangeHandicap : std::numeric_limits<double>::infinity();
  for (const Team team : teams(stretch)) {
    const auto time = running && running->team == team ? std::nullopt : timeOf(team, stretch);
    if (!time || *time * handicap(team, stretch.items) >= least) continue;
    least = *time * handicap(team, stretch.items);
    best = {team, *time};
  }
  return best;
}

/// Of those that are still warming up, the one with the best hope of winning. In mid-call only a first trial counts.
Team Policy::unsettled(const Stretch& stretch, const Estimate& best) {
  Team chosen = 0;
  std::pair<double, double> least{kBenefitOfDoubt * markOf(best, stretch), 0};
  for (const Team team : teams(stretch)) {
    const bool isOpen = stretch.left < stretch.items ? !models_[team].knows(stretch.items)
                                                     : recordOf(team, stretch.items).runs < kSettledRuns;
    const std::pair rank{hopeOf(team, stretch), -static_cast<double>(roster_[std::countr_zero(team)].memoryBytes)};
    if (team == best.team || !isOpen || rank >= least) continue;
    chosen = team;
    least = rank;
  }
  return chosen;
}

/// A team of several that has not been tried, and should be faster by what its members take alone.
Team Policy::newTeam(const Stretch& stretch, const Estimate& best) {
  const bool isSettled = stretch.left == stretch.items && recordOf(best.team, stretch.items).runs >= kSettledRuns;
  if (!mayShare_ || best.time < (isSettled ? kLeastSharedTime : kSharedAtOnce)) return 0;
  std::vector<Split::Offer> offers;
  for (const Taker taker : membersOf(available(stretch))) {
    const CostModel& model = models_[teamOf(taker)];
    if (model.knows(stretch.items)) offers.push_back({taker, roster_[taker].onHost, *model.costs(stretch.items)});
  }
  const auto split = Split::best(offers, real(stretch.left));
  if (!split || split->expectedTime() * kSharingHandicap >= best.time) return 0;
  if (models_[split->team()].knows(stretch.items)) return 0;
  recordOf(split->team(), stretch.items).split = split;
  return split->team();
}

/// A loser whose next trial the time since its last has paid for.
Team Policy::overdue(int64_t items, const Estimate& best) {
  const Stretch call{items, items};
  const std::vector<Team> all = teams(call);
  const SizeClass& sized = classOf(items);
  for (const Team team : all) {
    const Record& record = recordOf(team, items);
    const auto time = timeOf(team, call);
    if (team == best.team || !time || sized.calls - record.callsAtLastRun < kCallsBetweenTrials) continue;
    const double loss = std::max({record.lastLoss, std::min(*time - best.time, kShortestStint), 0.05 * best.time});
    // The further behind one is, the less likely it is to have caught up.
    const double price = loss * std::min(*time / best.time, 16.0) * static_cast<double>(all.size() - 1);
    if (kTrialShare * (sized.spent - record.spentAtLastRun) > price) return team;
  }
  return 0;
}

Policy::Choice Policy::choose(const Stretch& stretch, const std::optional<Estimate>& running) {
  const auto jvm = timeOf(teamOf(kJvm), stretch);
  if (!running && (!jvm || *jvm < kLeastDeviceTime)) return {.fastest = {.time = jvm.value_or(0)}};
  const Estimate best = fastest(stretch, running);
  Team trial = 0;
  if (debt_ < (best.team == teamOf(kJvm) ? kOverdraft : kOverdraftWhenAhead)) {
    trial = unsettled(stretch, best);
    if (trial == 0) trial = newTeam(stretch, best);
  }
  if (trial == 0 && stretch.left == stretch.items) trial = overdue(stretch.items, best);
  return {trial != 0 ? trial : best.team, best};
}

int Policy::plan(int64_t items) {
  if (items < 2) return kMostCallsUntimed;
  const std::lock_guard lock(mutex_);
  const Stretch call{items, items};
  const auto jvm = timeOf(teamOf(kJvm), call);
  if (!jvm) return 0;
  const Choice choice = choose(call);
  if (choice.team != teamOf(kJvm) || roster_.due(need(call, 0, std::nullopt)) != 0) return 0;
  const bool isTrial = choice.fastest.team != choice.team;
  const bool isKnown = models_[choice.team].knowsWhole(items);
  if (*jvm > kShortestStint && (isTrial || !isKnown)) return 0;
  // The stock tasks would wait for the thread that shares its core with the compiler.
  if (*jvm > kLeastSharedTime && roster_.isPreparing()) return 0;

  if (isTrial) traceTrial(choice, call);
  const double calls = isKnown && !isTrial ? kBetweenTimings / *jvm : 1;
  return classOf(items).stockCalls = static_cast<int>(std::clamp<double>(calls, 1, kMostCallsUntimed));
}

void Policy::traceTrial(const Choice& choice, const Stretch& stretch) {
  const Record& record = recordOf(choice.team, stretch.items);
  const auto time = timeOf(choice.team, stretch);
  const std::string prospect =
      record.split && !time        ? fmt::format("should take {:.3f} ms", record.split->expectedTime() / kMillisecond)
      : !time                      ? "have not been measured"
      : record.runs < kSettledRuns ? fmt::format("might take {:.3f} ms", hopeOf(choice.team, stretch) / kMillisecond)
                                   : fmt::format("last took {:.3f} ms", *time / kMillisecond);
  observer_.trace(fmt::format("tries {}: {} items take {:.3f} ms on {}, and {} there", roster_.nameOf(choice.team),
                              stretch.left, choice.fastest.time / kMillisecond, roster_.nameOf(choice.fastest.team),
                              prospect));
}

/// `rate` is that of the items which are running now, if they have been timed.
Roster::Need Policy::need(const Stretch& stretch, double unrecorded, std::optional<double> rate) {
  const Stretch call{stretch.items, stretch.items};
  const CostModel& model = models_[teamOf(kJvm)];
  const double jvm =
      model.knows(call.items) ? model.floor(call.items, call.items) : timeOf(teamOf(kJvm), call).value_or(0);
  const Estimate best = fastest(call);
  const double rest = rate.value_or(std::min(jvm, best.time) / real(call.items)) * real(stretch.left);
  return {.items = real(call.items),
          .jvm = jvm,
          .best = std::min(jvm, markOf(best, call)),
          .spent = spent_ + unrecorded,
          .atStake = std::min(spent_, real(calls_) * jvm) + std::min(unrecorded + rest, jvm),
          .rest = rest,
          .bus = leastBytesPerItem_ * real(call.items) / kMostBytesPerNano,
          .calls = calls_};
}

Team Policy::takeDue(const Roster::Need& need) {
  const Team due = roster_.due(need);
  if (due != 0 || need.items >= lastNeed_.items / 2) lastNeed_ = need;
  if (due == 0) return 0;
  roster_.preparing(due, need);
  observer_.trace(fmt::format("prepares {}: calls have taken {:.1f} ms, and one takes about {:.3f} ms on the JVM",
                              roster_.nameOf(due), need.spent / kMillisecond, need.jvm / kMillisecond));
  return due;
}

Team Policy::takeDue() {
  const std::lock_guard lock(mutex_);
  return takeDue(lastNeed_);
}

}  // namespace sunda
