#include "runtime/policy/call_scheduler.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace sunda {
namespace {

/// A pipeline's first call starts in the interpreter, and says little about how long it will take. It is judged after
/// the first of these times if it seems very long, and otherwise after the second. The next two must last a stint.
constexpr double kFirstGlance = 70 * kMillisecond;
constexpr double kSecondGlance = 150 * kMillisecond;
/// Once calls have taken so long, the JVM's own compiler has done its work.
constexpr double kWarmUp = 400 * kMillisecond;
constexpr double kVeryLongCall = 1000 * kMillisecond;
/// What is left of a call must take this long for another choice to be worth making.
constexpr double kWorthChanging = 5 * kMillisecond;
/// Longer calls run in legs until it is known who is fastest, and always if they are shared.
constexpr double kLongCall = 400 * kMillisecond;
constexpr double kShortestLeg = 100 * kMillisecond;
constexpr double kLegsInTheRest = 8;

// A trial that could lose much is made in probes: slices that grow while they win, or while larger ones should.
constexpr double kFirstProbeTime = 1 * kMillisecond;
constexpr double kLeastFirstProbe = 1.0 / 1024;
constexpr double kMostFirstProbe = 1.0 / 16;
constexpr double kGrowth = 8;
/// A probe that wins and takes this long shows enough.
constexpr double kConvincingProbe = 25 * kMillisecond;
/// Probes may lose this share of the rival's time for the rest of the call, or one short stint.
constexpr double kMostLossInACall = 0.3;
/// A rival that is no further behind than this is tried on a whole call.
constexpr double kCloseBehind = 1.5;
/// The CPU device's threads and lanes may take this many items in the time of one.
constexpr double kItemsThatFillTheHost = 1024;

double real(int64_t items) { return static_cast<double>(items); }
double nanos(Course::Time time) { return static_cast<double>(time.count()); }

int64_t itemsOf(double wanted, int64_t left) {
  return wanted >= real(left) ? left : std::max<int64_t>(static_cast<int64_t>(wanted), 1);
}

}  // namespace

Course::Course(Policy& policy, int64_t items, Time now) : policy_(policy), items_(items), started_(nanos(now)) {}

Advice Course::advise(int64_t itemsDone, int64_t offered, Time now) {
  const std::lock_guard lock(policy_.mutex_);
  const Mark at{itemsDone, nanos(now)};
  if (stint_.team == 0) {
    begin(policy_.choose(restFrom(at)), {itemsDone, started_});
  } else if (isOnJvm()) {
    if (const auto choice = next_ ? std::exchange(next_, std::nullopt) : watchJvm(at)) {
      endStint(at, false);
      begin(*choice, at);
    }
  } else if (isLegOver(at)) {
    afterLeg(at);
  }
  const int64_t items = std::min(offered, leg_.end - itemsDone);
  if (std::has_single_bit(stint_.team)) return {{{membersOf(stint_.team).front(), items}}, takeDue(at)};
  return {policy_.recordOf(stint_.team, items_).split->shares(items), takeDue(at)};
}

Advice Course::supervise(int64_t itemsDone, Time now) {
  const std::lock_guard lock(policy_.mutex_);
  const Mark at{itemsDone, nanos(now)};
  if (!next_ && isOnJvm()) next_ = watchJvm(at);
  if (next_) return {};
  return {{{kJvm, items_ - itemsDone}}, takeDue(at)};
}

void Course::forbidSharing() {
  const std::lock_guard lock(policy_.mutex_);
  policy_.mayShare_ = false;
}

Team Course::takeDue(Mark at) {
  const double elapsed = at.time - started_;
  const bool isTimed = isOnJvm() && at.time - stint_.start.time >= kShortestStint && at.item > older_.item;
  const auto rate = isTimed ? std::optional((at.time - older_.time) / real(at.item - older_.item)) : std::nullopt;
  const Roster::Need need = policy_.need(restFrom(at), elapsed, rate);
  const double glance = policy_.jvmRuns_ > 0 ? kShortestStint : need.jvm > kVeryLongCall ? kFirstGlance : kSecondGlance;
  const bool isTooEarly = policy_.jvmRuns_ < 3 && policy_.spent_ < kWarmUp && elapsed < glance;
  // No kernel would be in time for this call, and the next shows better what calls take.
  const bool isTooLate = policy_.jvmRuns_ == 0 && need.spent < kWarmUp && need.rest < kFirstGlance;
  return isTooEarly || isTooLate ? 0 : policy_.takeDue(need);
}

void Course::begin(const Policy::Choice& choice, Mark at) {
  const Policy::Stretch rest = restFrom(at);
  const bool isTrial = choice.team != choice.fastest.team;
  // The items that the JVM has just run are more like the next ones than the average is.
  const bool followsJvm = isOnJvm() && choice.fastest.team == stint_.team && at.item > older_.item;
  const double rivalRate =
      followsJvm ? (at.time - older_.time) / real(at.item - older_.item) : choice.fastest.time / real(rest.left);
  if (isTrial) {
    policy_.traceTrial(choice, rest);
  } else if (stint_.team != 0) {
    policy_.observer_.trace(fmt::format("hands the last {} of {} items from {} to {}, for about {:.3f} ms", rest.left,
                                        items_, policy_.roster_.nameOf(stint_.team),
                                        policy_.roster_.nameOf(choice.team), choice.fastest.time / kMillisecond));
  }
  stint_ = {.team = choice.team, .start = at, .rivalRate = isTrial ? rivalRate : 0};
  older_ = newer_ = at;
  const int64_t probe = isTrial ? firstProbe(choice, rest.left) : 0;
  stint_.isProbing = probe > 0;
  beginLeg(probe > 0 ? probe : legLength(rest.left, choice.fastest.time, 0), at);
}

void Course::beginLeg(int64_t items, Mark at) { leg_ = {.start = at, .end = at.item + items}; }

/// Zero for a trial without probes.
int64_t Course::firstProbe(const Policy::Choice& choice, int64_t left) const {
  const double rival = choice.fastest.time;
  if (choice.team == teamOf(kJvm) || !std::has_single_bit(choice.team) || rival < kWorthChanging) return 0;
  const auto own = policy_.timeOf(choice.team, {items_, left});
  const bool isWarmingUp = policy_.recordOf(choice.team, items_).runs < Policy::kSettledRuns;
  if (policy_.models_[choice.team].knows(items_) && rival < kLongCall &&
      (own < kCloseBehind * rival || (isWarmingUp && isPromising(rival / real(left))))) {
    return 0;
  }
  // One that has not been measured may be no faster than the JVM.
  const double feared = std::max(rival, own.value_or(policy_.timeOf(teamOf(kJvm), {items_, left}).value_or(0)));
  const double share = std::clamp(kFirstProbeTime / feared, kLeastFirstProbe, kMostFirstProbe);
  const double affordable = std::min(kMostLossInACall / 3 * rival / feared, 1 / kGrowth);
  const double filling = isOnHost() ? std::min(kItemsThatFillTheHost, affordable * real(left)) : 0;
  return itemsOf(std::max(share * real(left), filling), left);
}

/// Whether it would win once it had warmed up, even if nothing of what it has taken so far was fixed.
bool Course::isPromising(double rivalRate) const {
  const auto costs = policy_.models_[stint_.team].costs(items_);
  return costs && costs->floor(real(items_)) < kCloseBehind * rivalRate * real(items_);
}

bool Course::isOnHost() const {
  return std::has_single_bit(stint_.team) && policy_.roster_[std::countr_zero(stint_.team)].onHost;
}

int64_t Course::legLength(int64_t left, double time, double lastLeg) const {
  const bool isAlone = std::has_single_bit(stint_.team) && !policy_.roster_.isPreparing();
  if (isOnJvm() || (isAlone && policy_.models_[stint_.team].knowsWhole(items_)) || time < kLongCall) return left;
  // A shorter leg might not fill the device.
  const double least = isAlone ? kGrowth * lastLeg : lastLeg;
  return itemsOf(std::max(real(left) * std::max(kShortestLeg / time, 1 / kLegsInTheRest), least), left);
}

void Course::sliced(const Sample& slice) {
  const std::lock_guard lock(policy_.mutex_);
  leg_.slices += slice;
}

void Course::ranShare(const Share& share, Time time) {
  const std::lock_guard lock(policy_.mutex_);
  leg_.shares[share.taker] += {.items = real(share.items), .time = std::max(nanos(time), 1.0)};
}

void Course::refused(Taker taker, const std::optional<std::string>& reason) {
  const std::lock_guard lock(policy_.mutex_);
  leg_.wasRefused = true;
  if (reason) failed_ |= teamOf(taker);
  policy_.failed(taker, items_, reason);
}

// A device ends a slice that takes long by itself. That bounds the loss where a leg meets much heavier items.
bool Course::isLegOver(Mark at) const {
  const bool isOpen = stint_.rivalRate > 0 || !policy_.models_[stint_.team].knowsWhole(items_);
  return leg_.wasRefused || at.item >= leg_.end ||
         (isOpen && at.item > leg_.start.item && at.time - leg_.start.time > kLongCall);
}

Sample Course::endLeg(Mark at) {
  Sample leg = leg_.slices;
  leg.items = real(at.item - leg_.start.item);
  leg.time = std::max(at.time - leg_.start.time, 1.0);
  if (!std::has_single_bit(stint_.team)) {
    Split& split = *policy_.recordOf(stint_.team, items_).split;
    leg = {.items = leg.items, .time = leg.time, .work = leg_.shares.empty() ? leg.time : split.rebalance(leg_.shares)};
  }
  stint_.ran += leg;
  for (const Taker taker : membersOf(stint_.team)) {
    if (!policy_.roster_.isWarm(taker)) stint_.coldLoss = std::max(leg.time - stint_.rivalRate * leg.items, 0.0);
    policy_.roster_.ran(taker);
  }
  return leg;
}

void Course::observe(const Sample& leg) {
  double floor = Costs::fit(leg, stint_.lastProbe).floor(real(items_));
  if (isOnHost()) {
    floor = leg.work * std::max(real(items_) / std::max(leg.items, kItemsThatFillTheHost), 1.0);
  } else if (stint_.isProbing && !stint_.lastProbe) {
    // All that one slice took may have been fixed.
    floor = Costs::fit(leg, std::nullopt).floor(leg.items);
  }
  policy_.models_[stint_.team].setPart(items_, leg.rate() < stint_.ran.rate() ? leg : stint_.ran, floor);
}

void Course::afterLeg(Mark at) {
  if (leg_.wasRefused) return begin(policy_.choose(restFrom(at)), at);
  const bool wasCold = stint_.isProbing && !policy_.roster_.isWarm(membersOf(stint_.team).front());
  const Sample leg = endLeg(at);
  const int64_t left = items_ - at.item;
  if (!wasCold || leg.rate() < stint_.rivalRate || leg.work > stint_.rivalRate * real(left)) observe(leg);
  bool hasLost = false;
  if (stint_.isProbing) {
    const auto next = nextProbe(leg, wasCold, left);
    if (next > 0) return beginLeg(*next, at);
    hasLost = next.has_value();
    if (hasLost) beaten_ |= stint_.team;
    stint_.isProbing = false;
    stint_.lastProbe.reset();
    // Probes that lose twice will not win the third time.
    if (hasLost && !wasCold && !isPromising(stint_.rivalRate))
      policy_.recordOf(stint_.team, items_).runs += Policy::kSettledRuns / 2;
  }
  if (!hasLost) policy_.roster_.measured(stint_.team);
  const Policy::Estimate running{stint_.team, std::min(leg.rate(), stint_.ran.rate()) * real(left)};
  if (!hasLost && running.time < kWorthChanging) return beginLeg(left, at);
  const Policy::Choice choice = policy_.choose(restFrom(at), hasLost ? std::nullopt : std::optional(running));
  if (choice.team == stint_.team) return beginLeg(legLength(left, running.time, leg.items), at);
  endStint(at, false);
  begin(choice, at);
}

std::optional<int64_t> Course::nextProbe(const Sample& leg, bool wasCold, int64_t left) {
  const auto previous = std::exchange(stint_.lastProbe, wasCold ? std::nullopt : std::optional(leg));
  const double rival = stint_.rivalRate * real(left);
  if (leg.rate() < stint_.rivalRate) {
    const bool isConvincing = leg.time > kConvincingProbe || 2 * kGrowth * leg.items > real(left);
    return isConvincing ? std::nullopt : std::optional(itemsOf(kGrowth * leg.items, left));
  }
  // A device with threads to spare, or with a large fixed cost, takes many more items in little more time.
  const bool isFull = !isOnHost() || leg.items >= std::min(kItemsThatFillTheHost, real(left) / kGrowth);
  if (previous && isFull && Costs::fit(leg, previous).time(real(left)) >= rival) return 0;
  const double allowed = std::max(kMostLossInACall * rival, kShortestStint);
  if (wasCold) return leg.time < std::max(allowed, kShortestLeg) ? itemsOf(leg.items, left) : 0;
  const double lost = stint_.ran.time - stint_.rivalRate * stint_.ran.items - stint_.coldLoss;
  const double affordable = (allowed - lost) / (leg.rate() - stint_.rivalRate);
  const double wanted = (previous ? kGrowth : kGrowth / 2) * leg.items;
  return affordable < 2 * leg.items ? 0 : itemsOf(std::min(wanted, affordable), left);
}

Sample Course::jvmSample(Mark at) const {
  const double items = real(at.item - stint_.start.item);
  const double time = std::max(at.time - stint_.start.time, 1.0);
  const double settled = at.item > older_.item ? (at.time - older_.time) / real(at.item - older_.item) * items : time;
  return {.items = items, .time = time, .work = std::min(settled, time)};
}

// Its own rate is that of the whole stint, since the first items of a call may be much lighter than the rest.
std::optional<Policy::Choice> Course::watchJvm(Mark at) {
  const double elapsed = at.time - stint_.start.time;
  if (at.time - newer_.time >= elapsed / 4 && at.item > newer_.item) older_ = std::exchange(newer_, at);
  if (elapsed < kShortestStint || at.item == stint_.start.item) return std::nullopt;
  const Sample sample = jvmSample(at);
  policy_.models_[stint_.team].setPart(items_, sample, sample.work / sample.items * real(items_));
  const Policy::Estimate running{stint_.team, sample.rate() * real(items_ - at.item)};
  if (running.time < kWorthChanging) return std::nullopt;
  const Policy::Choice choice = policy_.choose(restFrom(at), running);
  return choice.team == stint_.team ? std::nullopt : std::optional(choice);
}

void Course::endStint(Mark at, bool isWhole) {
  Sample sample = isOnJvm() ? jvmSample(at) : stint_.ran;
  const double loss = stint_.rivalRate > 0 ? sample.time - stint_.rivalRate * sample.items - stint_.coldLoss : 0;
  CostModel& model = policy_.models_[stint_.team];
  if (isWhole) {
    const double scale = stint_.start.item == 0 ? 1 : real(items_) / sample.items;
    policy_.addWhole(stint_.team, {real(items_), scale * sample.time, scale * sample.work, scale * sample.transfer,
                                   scale * sample.bytes});
  } else if (isOnJvm() && sample.items > 0) {
    model.setPart(items_, sample, sample.work / sample.items * real(items_));
  }
  if (model.knows(items_)) policy_.record(stint_.team, items_, sample.time, loss);
}

void Course::abandon() {
  const std::lock_guard lock(policy_.mutex_);
  if (stint_.rivalRate > 0) policy_.record(stint_.team, items_, 0, 0);
}

void Course::finish(int64_t itemsDone, Time now) {
  const std::lock_guard lock(policy_.mutex_);
  if (stint_.team == 0) return;
  const Mark at{itemsDone, nanos(now)};
  const int64_t ran = itemsDone - stint_.start.item;
  // Calls that a short circuit ends compare by their times, however far they got.
  const bool isWhole = stint_.start.item == 0 || ran > items_ - items_ / 8;
  if (!isOnJvm() && !leg_.wasRefused && (isWhole || itemsDone > leg_.start.item)) {
    const Sample leg = endLeg(at);
    if (!isWhole) observe(leg);
  }
  if (!leg_.wasRefused && (isWhole || ran > items_ / 16 || !isOnJvm())) endStint(at, isWhole);
  policy_.spend(items_, at.time - started_, 1);
}

}  // namespace sunda
