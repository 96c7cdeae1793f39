#include "runtime/dispatch/pipeline.h"

#include <algorithm>
#include <cmath>
#include <future>

#include "ir/time_limit.h"
#include "kernel/declined_for_now.h"
#include "runtime/dispatch/arguments.h"

namespace sunda {
namespace {

constexpr int kMostCallsUnasked = 1 << 16;
constexpr int kMostCallsUntimed = 1024;
constexpr size_t kMostThrown = 16;

struct NoGpu : std::exception {};

bool isOnHost(const Device& device) { return device.name() == "cpu"; }

}  // namespace

Pipeline::Pipeline(Dispatcher& dispatcher, Site& site, uint64_t number, const Directives& directives,
                   std::string fingerprint, const Lesson& lesson)
    : dispatcher_(dispatcher),
      site_(site),
      number_(number),
      fingerprint_(std::move(fingerprint)),
      refusal_(directives.refusal),
      isNested_(directives.isNested) {
  if (refusal_ || dispatcher.options().policy != Options::Policy::Adaptive || directives.always) return;
  const Policy::Observer observer{.trace = [this](const std::string& line) { trace("{}", line); },
                                  .declined = [this](const auto& reason) { setDeclined(reason); }};
  policy_ = std::make_unique<Policy>(dispatcher.budget(), observer, lesson, isNested_);
  Target next = kJvm + 1;
  if (Device* cpu = dispatcher.services().unnamedHost()) {
    setTarget(next++, *cpu);
    policy_->setTarget(next, "a GPU", false);
  } else {
    for (Device* device : dispatcher.services().devices()) setTarget(next++, *device);
  }
}

void Pipeline::setTarget(Target target, Device& device) {
  if (target >= targets_.size()) return;
  targets_.at(target) = &device;
  policy_->setTarget(target, device.name(), isOnHost(device));
}

Device& Pipeline::device() const {
  const auto devices = dispatcher_.services().devices();
  const auto usable = std::ranges::find_if(devices, &Device::usable);
  if (usable == devices.end()) throw Declined(devices.front()->name() + " has been retired after a fault");
  return **usable;
}

int Pipeline::plan(int64_t items, bool isPlaced) {
  const int mostCalls = dispatcher_.timesAll() ? 1 : kMostCallsUnasked;
  // An empty range has a source of another class, which says nothing about the site.
  if (items == 0) return 1;
  if (refusal_ && !hasToldRefusal_.exchange(true)) setDeclined(refusal_);
  if (refusal_) return mostCalls;
  if (items < 0) return 1;
  if (items < fewestItems_) fewestItems_ = items;
  if (items > mostItems_) mostItems_ = items;
  if (policy_ && !isPlaced)
    return hasGivenUp_ ? mostCalls : policy_->plan(items, std::min(mostCalls, kMostCallsUntimed));
  const std::lock_guard lock(mutex_);
  return static_cast<int>(backoff_.take(mostCalls));
}

void Pipeline::ranStock(int64_t items, bool ranAll, std::optional<std::chrono::nanoseconds> time) {
  site_.update([&](SiteStatistics& site) {
    site.calls++;
    site.onJvm += ranAll && items > 0 ? items : 0;
    if (!time) return;
    site.lastCall = {};
    site.lastCall.jvm = *time;
    site.total.jvm += *time;
  });
  if (time) countTime(*time);
  if (policy_ && time) policy_->ranStock(items, real(std::max<int64_t>(time->count(), 1)));
}

void Pipeline::countTime(std::chrono::nanoseconds time) {
  if (!dispatcher_.timesAll()) return;
  dispatcher_.inStreams.add(dispatcher_.services().clock(), time);
  site_.update([&](SiteStatistics& site) {
    site.elapsed += isNested_ ? time / static_cast<int64_t>(dispatcher_.budget().cores) : time;
    site.isNested = site.isNested || isNested_;
  });
}

void Pipeline::prepare(Jvm& jvm, Object work, Target target) {
  const auto started = dispatcher_.services().effort().cpuTime;
  const Policy::Allowance allowance = policy_->allowanceOf(target);
  const std::chrono::nanoseconds allowed(std::llround(allowance.atFullSpeed));
  dispatcher_.services().limitEffort(allowed, allowance.coreShare);
  std::optional<ir::TimeLimit> limit;
  if (allowance.mayPutOff) limit.emplace(allowed, ir::TimeLimit::Expiry::PutsOff);
  site_.update([](SiteStatistics& site) { site.preparations++; });
  Policy::Outcome outcome = Policy::Outcome::Postponed;
  std::optional<std::string> failure;
  try {
    if (targets_.at(target) != nullptr ? mayGain(jvm, work, target) : findGpus(jvm, work, target))
      outcome = compileFor(jvm, work, device(target));
  } catch (const TooLongForNow& postponed) {
    policy_->postpone(target, real((dispatcher_.services().effort().cpuTime - started + postponed.expected).count()));
  } catch (const NoGpu&) {
    outcome = Policy::Outcome::Useless;
  } catch (const std::exception& error) {
    outcome = Policy::Outcome::Useless;
    failure = error.what();
  }
  versions_.forgetTranslations(work);
  policy_->prepared(target, outcome, real((dispatcher_.services().effort().cpuTime - started).count()));
  if (failure && !policy_->hasDevice()) {
    setDeclined(failure);
  } else if (failure) {
    trace("passes over {}: {}", targets_.at(target) != nullptr ? device(target).name() : "GPUs", *failure);
  }
  if (policy_->hasGivenUp()) hasGivenUp_ = true;
  site_.update([](SiteStatistics& site) { site.preparations--; });
}

KernelLimits Pipeline::screen(Jvm& jvm, Object work, Capabilities capabilities) {
  try {
    const KernelLimits limits = versions_.screen(jvm.classes(), work, capabilities);
    site_.update([&](SiteStatistics& site) { site.leastBytesPerItem = limits.bytesPerItem; });
    return limits;
  } catch (const std::exception& error) {
    if (!mayPass(error)) throw;
    return {};  // The search is not repeated, so a transient failure must not end it.
  }
}

// A GPU's first kernel has been screened before the GPU was looked for.
bool Pipeline::mayGain(Jvm& jvm, Object work, Target target) {
  if (!isOnHost(device(target)) || !versions_.list()->empty()) return true;
  return policy_->isWorthPreparing(target, screen(jvm, work, device(target).capabilities()));
}

// Loading a GPU's driver takes far longer than finding out that there will be nothing for it to run.
bool Pipeline::findGpus(Jvm& jvm, Object work, Target target) {
  constexpr Capabilities kBehindBus{.spreads = true};
  const bool expectsGpu = dispatcher_.budget().expectsGpu;
  if ((expectsGpu || dispatcher_.timesAll()) && !policy_->isWorthPreparing(target, screen(jvm, work, kBehindBus)))
    return false;
  auto devices = std::async(std::launch::async | std::launch::deferred, dispatcher_.services().devices);
  try {
    if (expectsGpu) versions_.translateAhead(jvm.classes(), work, kBehindBus, policy_->preparesForLongCall());
  } catch (const Declined&) {  // NOLINT(bugprone-empty-catch): compiling meets it again, and knows what to do
  }
  std::vector<Device*> gpus;
  std::ranges::remove_copy(devices.get(), std::back_inserter(gpus), targets_.at(kJvm + 1));
  if (gpus.empty()) throw NoGpu();
  // Memory is known only of those that are open already, so one of them comes first.
  std::iter_swap(gpus.begin(), std::ranges::max_element(gpus, {}, &Device::memoryBytes));
  for (Device* gpu : gpus) setTarget(target++, *gpu);
  return true;
}

Policy::Outcome Pipeline::compileFor(Jvm& jvm, Object work, Device& device) {
  try {
    const bool isNew = ensureKernel(jvm, work, device);
    if (dispatcher_.timesAll() && !site_.statistics().leastBytesPerItem) (void)screen(jvm, work, device.capabilities());
    return isNew ? Policy::Outcome::NewKernel : Policy::Outcome::SameKernel;
  } catch (const TooLongForNow&) {
    throw;
  } catch (const std::exception& error) {
    const auto isOfUse = [&](const auto& version) { return &version->device == &device && version->kernel; };
    // With no kernel at all there is nothing to measure, now or later.
    if (!device.usable() || !(mayPass(error) || std::ranges::any_of(*versions_.list(), isOfUse))) throw;
    setDeclined(error.what());
    // So that a later success clears the reason. A first failure skips no call: the policy has its own back-off.
    const std::lock_guard lock(mutex_);
    if (!backoff_.hasFailed()) backoff_.failed();
    return Policy::Outcome::SameKernel;
  }
}

void Pipeline::compile(Jvm& jvm, Object work, Device& device, const KernelVersions::List& seen, KernelVersion* better,
                       bool fixesAtOnce) {
  const uint64_t hits = dispatcher_.services().effort().cacheHits;
  versions_.compile(jvm, work, device, seen, better, fixesAtOnce);
  if (dispatcher_.services().effort().cacheHits == hits) return;
  site_.update([](SiteStatistics& site) { site.cacheHits++; });
  trace("found that kernel's code in the cache");
}

bool Pipeline::ensureKernel(Jvm& jvm, Object work, Device& device) {
  const auto fits = [&](const std::shared_ptr<KernelVersion>& version) {
    const auto roots =
        &version->device == &device ? ArgumentRoots::hold(version->info(), work, jvm.classes()) : std::nullopt;
    bool isAsExpected = false;
    if (roots) jvm.withGcLock([&](const GcLock::Held& held) { isAsExpected = roots->read(jvm, held).has_value(); });
    return isAsExpected;
  };
  const auto seen = versions_.list();
  const auto found = std::ranges::find_if(*seen, fits);
  if (found != seen->end() && !versions_.asksForBetter(**found)) {
    (*found)->requireKernel();
    return false;
  }
  compile(jvm, work, device, *seen, found == seen->end() ? nullptr : found->get(), policy_->preparesForLongCall());
  const auto now = versions_.list();
  if (const auto made = std::ranges::find_if(*now, fits); made != now->end()) (*made)->requireKernel();
  return true;
}

void Pipeline::fallBack(const std::string& reason) {
  const std::lock_guard lock(mutex_);
  backoff_.failed();
  setDeclined(reason);
}

void Pipeline::succeeded() {
  const std::lock_guard lock(mutex_);
  if (backoff_.hasFailed()) setDeclined(std::nullopt);
  backoff_.succeeded();
}

void Pipeline::setDeclined(const std::optional<std::string>& reason) {
  bool isNew = false;
  site_.update([&](SiteStatistics& site) {
    if (reason) {
      isNew = std::exchange(site.declined[number_], *reason) != *reason;
    } else {
      site.declined.erase(number_);
    }
  });
  if (isNew) trace("stays on the JVM: {}", *reason);
}

void Pipeline::keep(std::shared_ptr<const Class> type) {
  const std::lock_guard lock(mutex_);
  classes_.insert(std::move(type));
}

// Loaders may come and go for ever, so equal reasons and sizes of call are merged.
void Pipeline::retire() {
  const std::vector<Comparison> own = policy_ ? policy_->comparisons() : std::vector<Comparison>();
  site_.update([&](SiteStatistics& site) {
    if (auto reason = site.declined.extract(number_)) {
      const auto isSame = [&](const auto& other) { return other.second == reason.mapped(); };
      if (std::ranges::none_of(site.declined, isSame)) site.declined.insert(std::move(reason));
    }
    for (const Comparison& comparison : own) {
      const auto alike = std::ranges::find(site.comparisons, sizeClassOf(comparison.items),
                                           [](const Comparison& other) { return sizeClassOf(other.items); });
      if (alike == site.comparisons.end()) {
        site.comparisons.push_back(comparison);
      } else {
        alike->calls += comparison.calls;
        alike->saved += comparison.saved;
      }
    }
  });
}

void Pipeline::threw(const std::string& element, const std::string& exception) {
  trace("element {} threw {}", element, exception);
  site_.update([&](SiteStatistics& site) {
    if (site.thrown.size() < kMostThrown) site.thrown.push_back({element, exception});
  });
}

}  // namespace sunda
