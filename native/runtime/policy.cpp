#include "runtime/policy.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace sunda {
namespace {

// All in nanoseconds.
constexpr double kMillisecond = 1e6;
/// No device call is quicker than this, so a JVM call that is needs no comparison.
constexpr double kDeviceFixedCost = 0.03 * kMillisecond;
/// The JVM's time in a pipeline that earns it a compilation.
constexpr double kWorthCompiling = 100 * kMillisecond;
/// Enough to time the JVM by, and so the least that a call must take for a hand-over in its middle to make sense.
constexpr double kShortestStint = 20 * kMillisecond;
/// A device is tried on a whole call, or all that is left of it, if the JVM would need no longer than this.
constexpr double kWholeProbe = 100 * kMillisecond;
/// Probes of what has never been measured may run up this much debt.
constexpr double kOverdraft = 50 * kMillisecond;
/// Of the calls that are left to the stock implementation, one is timed in about this long.
constexpr double kBetweenTimings = 1 * kMillisecond;

constexpr double kProbeShare = 0.02;
constexpr double kMostCredit = 60'000 * kMillisecond;
constexpr int64_t kCallsBetweenProbes = 8;
constexpr int kMostCallsUntimed = 1024;
/// The first probe of a long call takes one item in so many.
constexpr int64_t kProbeFraction = 1024;
/// A device that is too slow costs about this share of a long call before that is clear.
constexpr double kProbedShare = 1.0 / 64;
/// Probes that lose are made larger only while they have cost less than this share of the JVM's time for the rest.
constexpr double kMostLossInACall = 0.35;

size_t indexOf(int64_t items) { return static_cast<size_t>(std::bit_width(static_cast<uint64_t>(items))); }
double nanos(Policy::Time time) { return static_cast<double>(time.count()); }
double real(int64_t items) { return static_cast<double>(items); }

}  // namespace

void Policy::Rate::add(double sample, bool isWhole) {
  (isWhole ? samples_.at(count_++ % samples_.size()) : partial_.emplace()) = sample;
}

std::optional<double> Policy::Rate::get() const {
  if (count_ == 0) return partial_;
  return *std::min_element(samples_.begin(), samples_.begin() + std::min(count_, samples_.size()));
}

Policy::SizeClass& Policy::classOf(int64_t items) { return classes_.at(indexOf(items)); }

/// Sizes that have not been measured take the rate of the nearest that has.
std::optional<double> Policy::jvmTime(int64_t items) const {
  const size_t own = indexOf(items);
  for (size_t distance = 0; distance < classes_.size(); distance++) {
    for (const size_t other : {own + distance, own - distance}) {
      const auto rate = other < classes_.size() ? classes_.at(other).jvm.get() : std::nullopt;
      if (rate) return *rate * real(items);
    }
  }
  return std::nullopt;
}

/// Likewise, but a call that is smaller than the one measured still has the fixed cost.
std::optional<double> Policy::deviceTime(int64_t items) const {
  const size_t own = indexOf(items);
  for (size_t distance = 0; distance < classes_.size(); distance++) {
    for (const size_t other : {own + distance, own - distance}) {
      const auto rate = other < classes_.size() ? classes_.at(other).device.get() : std::nullopt;
      if (rate) return *rate * real(items) + (other > own ? kDeviceFixedCost : 0);
    }
  }
  return std::nullopt;
}

double Policy::leastDeviceTime(int64_t items) const {
  for (size_t other = indexOf(items); other > 0; other--) {
    if (const auto rate = classes_.at(other).device.get()) return *rate * real(int64_t{1} << (other - 1));
  }
  return deviceTime(items).value_or(0);
}

bool Policy::mayProbe(int64_t items, double winner, double loser, double loss) {
  const SizeClass& sized = classOf(items);
  if (!sized.jvm.get() || !sized.device.get()) return credit_ + kOverdraft > loss;
  const double rate = winner / real(items);
  const bool workChanged = rate > 2 * sized.winnerAtProbe || 2 * rate < sized.winnerAtProbe;
  if (workChanged) return credit_ + kOverdraft > loss;
  // The further behind one is, the less likely it is to have caught up.
  return sized.callsSinceProbe >= kCallsBetweenProbes && credit_ > loss * std::min(loser / winner, 16.0);
}

Policy::Choice Policy::choose(int64_t items) {
  const auto jvm = jvmTime(items);
  if (readiness_ != Readiness::Ready || !jvm || *jvm < kDeviceFixedCost) return Choice::Jvm;
  const auto device = deviceTime(items);
  if (!device) return credit_ + kOverdraft > 0 ? Choice::ProbeDevice : Choice::Jvm;
  if (*device < *jvm) {
    const double loss = (*jvm - *device) * std::min(1.0, kShortestStint / *jvm);
    return mayProbe(items, *device, *jvm, loss) ? Choice::ProbeJvm : Choice::Device;
  }
  // What a smaller call took may have been all fixed cost.
  const double loss = classOf(items).device.get() ? (*device - *jvm) * (*jvm > kWholeProbe ? kProbedShare : 1)
                                                  : std::max(0.0, leastDeviceTime(items) - *jvm);
  return mayProbe(items, *jvm, *device, loss) ? Choice::ProbeDevice : Choice::Jvm;
}

int Policy::plan(int64_t items) {
  if (items < 2) return kMostCallsUntimed;
  const std::lock_guard lock(mutex_);
  const auto jvm = jvmTime(items);
  if (!jvm) return 0;
  const Choice choice = choose(items);
  const bool isLong = *jvm > kShortestStint;
  if (choice == Choice::Device || choice == Choice::ProbeDevice) return 0;
  if (isLong && (choice == Choice::ProbeJvm || readiness_ != Readiness::Ready)) return 0;
  if (readiness_ == Readiness::Cold && *jvm >= kDeviceFixedCost && jvmTimeSpent_ >= kWorthCompiling) return 0;

  SizeClass& sized = classOf(items);
  const bool isSettled = choice == Choice::Jvm && sized.jvm.get();
  sized.stockCalls = isSettled ? static_cast<int>(std::clamp<double>(kBetweenTimings / *jvm, 1, kMostCallsUntimed)) : 1;
  return sized.stockCalls;
}

void Policy::ranStock(int64_t items, Time time) {
  if (items < 2) return;
  const std::lock_guard lock(mutex_);
  const double rate = nanos(time) / real(items);
  // The untimed calls are taken to be ordinary ones, even if this one was not.
  const double untimed = std::min(nanos(time), jvmTime(items).value_or(0)) * (classOf(items).stockCalls - 1);
  record(items, {.onDevice = false, .isWhole = true, .rate = rate, .time = nanos(time) + untimed});
}

void Policy::record(int64_t items, const Measurement& measured) {
  const auto [onDevice, isWhole, rate, time] = measured;
  SizeClass& sized = classOf(items);
  const auto own = onDevice ? deviceTime(items) : jvmTime(items);
  const auto rival = onDevice ? jvmTime(items) : deviceTime(items);
  const double rivalRate = rival.value_or(0) / real(items);
  const bool wasProbe = rival && (!own || *own > *rival || !(onDevice ? sized.device : sized.jvm).get());

  // A kernel's first run pays for things that later ones do not, so losing it counts for nothing.
  if (onDevice && !std::exchange(deviceIsWarm_, true) && rate > rivalRate) return;
  (onDevice ? sized.device : sized.jvm).add(rate, isWhole);
  if (!onDevice && *jvmTime(items) >= kDeviceFixedCost) jvmTimeSpent_ += time;
  credit_ = std::min(credit_ + kProbeShare * time, kMostCredit);
  sized.callsSinceProbe++;
  if (wasProbe) {
    if (rate > rivalRate && readiness_ == Readiness::Ready) credit_ -= time * (1 - rivalRate / rate);
    sized.callsSinceProbe = 0;
    sized.winnerAtProbe = std::min(rate, rivalRate);
  }
  announce(items);
}

void Policy::announce(int64_t items) {
  SizeClass& sized = classOf(items);
  const auto jvm = jvmTime(items);
  const auto device = sized.device.get() ? deviceTime(items) : std::nullopt;
  if (!jvm || (!device && *jvm >= kDeviceFixedCost)) return;
  const bool onDevice = device && *device < *jvm;
  if (std::exchange(sized.announced, onDevice) == onDevice) return;
  observer_(onDevice, fmt::format("{} items take {:.3f} ms on the JVM{}", items, *jvm / kMillisecond,
                                  device ? fmt::format(" and {:.3f} ms on the device", *device / kMillisecond)
                                         : ", less than starting a kernel"));
}

void Policy::needsPreparing(bool hasKernel) {
  const std::lock_guard lock(mutex_);
  if (hasKernel) {
    wantsBetter_ = true;
  } else if (readiness_ == Readiness::Ready) {
    readiness_ = Readiness::Cold;
  }
}

bool Policy::takePreparing(double callTime, double unrecorded) {
  if (readiness_ == Readiness::Cold && callTime >= kDeviceFixedCost && jvmTimeSpent_ + unrecorded >= kWorthCompiling) {
    readiness_ = Readiness::Preparing;
    return true;
  }
  if (!wantsBetter_ || preparingBetter_) return false;
  preparingBetter_ = true;
  return true;
}

void Policy::prepared() {
  const std::lock_guard lock(mutex_);
  readiness_ = Readiness::Ready;
  wantsBetter_ = preparingBetter_ = deviceIsWarm_ = false;
  // What an earlier kernel lost by says nothing about this one.
  for (SizeClass& sized : classes_) {
    if (sized.announced != true) sized.device = {};
  }
}

Policy::Course::Course(Policy& policy, int64_t items, Time now) : policy_(policy), items_(items), stintStart_(now) {}

Advice Policy::Course::advise(int64_t itemsDone, Time now) {
  const std::lock_guard lock(policy_.mutex_);
  const double elapsed = taker_ == Advice::Taker::Device ? 0 : nanos(now - stintStart_);
  const bool prepare = policy_.takePreparing(std::max(elapsed, policy_.jvmTime(items_).value_or(0)), elapsed);
  Advice advice{taker_};
  if (!std::exchange(begun_, true)) {
    const Choice choice = policy_.choose(items_);
    if (choice == Choice::Device || choice == Choice::ProbeDevice) {
      advice = startOnDevice(itemsDone, now, choice == Choice::ProbeDevice);
    }
  } else if (taker_ == Advice::Taker::Jvm) {
    advice = whileOnJvm(itemsDone, now);
  } else if (taker_ == Advice::Taker::Device) {
    advice = whileOnDevice(itemsDone, now);
  }
  taker_ = advice.taker;
  advice.prepare = prepare;
  return advice;
}

// The rate is that of the whole stint, since the first items of a call may be much lighter than the rest.
Advice Policy::Course::whileOnJvm(int64_t itemsDone, Time now) {
  const double elapsed = nanos(now - stintStart_);
  if (policy_.readiness_ != Readiness::Ready || elapsed < kShortestStint || itemsDone == stintFirst_) {
    return {Advice::Taker::Jvm};
  }
  const double rate = elapsed / real(itemsDone - stintFirst_);
  if (rate * real(items_ - itemsDone) < kShortestStint / 4) return {Advice::Taker::JvmToTheEnd};
  SizeClass& sized = policy_.classOf(items_);
  if (!policy_.jvmTime(items_)) sized.jvm.add(rate, false);
  isProbe_ = !sized.device.get();
  if (isProbe_ ? policy_.choose(items_) == Choice::Jvm : *sized.device.get() >= rate) return {Advice::Taker::Jvm};
  endStint(itemsDone, now);
  handingOver_ = true;
  return {Advice::Taker::Device};
}

Advice Policy::Course::startOnDevice(int64_t itemsDone, Time now, bool isProbe) {
  const int64_t left = items_ - itemsDone;
  stintStart_ = now;
  stintFirst_ = itemsDone;
  if (isProbe && policy_.jvmTime(items_).value_or(0) * real(left) / real(items_) > kWholeProbe) {
    probe_ = {.start = now, .first = itemsDone, .end = itemsDone + std::max<int64_t>(1, left / kProbeFraction)};
  }
  return {Advice::Taker::Device, probe_.end - itemsDone};
}

// A probe goes on in slices that grow, while they win or while larger ones might.
Advice Policy::Course::whileOnDevice(int64_t itemsDone, Time now) {
  // The JVM's threads have finished the chunks that they had in hand. Only now does the device begin.
  if (std::exchange(handingOver_, false)) return startOnDevice(itemsDone, now, isProbe_);
  if (itemsDone < probe_.end) return {Advice::Taker::Device, probe_.end - itemsDone};

  const double jvmRate = policy_.jvmTime(items_).value_or(0) / real(items_);
  const double time = nanos(now - probe_.start);
  const int64_t probed = itemsDone - probe_.first;
  const double lost = nanos(now - stintStart_) - jvmRate * real(itemsDone - stintFirst_);
  const bool won = time < jvmRate * real(probed) || lost < 0;
  // A device with threads to spare, or with a large fixed cost, takes many more items in little more time.
  const bool hasRoom = probe_.number == 0 || time < 2 * probe_.previousTime;
  if (!won && (!hasRoom || lost > kMostLossInACall * jvmRate * real(items_ - itemsDone))) {
    endStint(itemsDone, now);
    return {Advice::Taker::JvmToTheEnd};
  }
  // The first slice also paid for starting up, so the second only seems to have room.
  const int64_t growth = !won && probe_.number < 2 ? 4 : 16;
  const int64_t next = std::min(probed, (items_ - itemsDone) / growth + 1) * growth;
  probe_ = {
      .start = now, .first = itemsDone, .end = itemsDone + next, .number = probe_.number + 1, .previousTime = time};
  return {Advice::Taker::Device, next};
}

void Policy::Course::deviceRefused(int64_t itemsDone, Time now) {
  stintFirst_ = itemsDone;
  taker_ = Advice::Taker::Jvm;
  stintStart_ = now;
}

void Policy::Course::endStint(int64_t itemsDone, Time now) {
  const double time = nanos(now - stintStart_);
  policy_.record(items_, {.onDevice = taker_ == Advice::Taker::Device,
                          .isWhole = itemsDone - stintFirst_ > items_ / 8 * 7,
                          .rate = time / real(itemsDone - stintFirst_),
                          .time = time});
  stintStart_ = now;
  stintFirst_ = itemsDone;
}

void Policy::Course::finish(int64_t itemsDone, Time now) {
  const std::lock_guard lock(policy_.mutex_);
  if (handingOver_) return;
  if (stintFirst_ == 0) {
    endStint(items_, now);
  } else if (itemsDone - stintFirst_ > items_ / 16) {
    endStint(itemsDone, now);
  }
}

}  // namespace sunda
