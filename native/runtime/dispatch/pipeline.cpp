#include "runtime/dispatch/pipeline.h"

#include <algorithm>

#include "runtime/dispatch/arguments.h"

namespace sunda {
namespace {

constexpr int kMostCallsUnasked = 1 << 16;
constexpr size_t kMostThrown = 16;

}  // namespace

Pipeline::Pipeline(Dispatcher& dispatcher, Site& site, uint64_t number, const Directives& directives)
    : dispatcher_(dispatcher), site_(site), number_(number), refused_(directives.refusal.has_value()) {
  if (refused_) {
    setDeclined(directives.refusal);
  } else if (dispatcher.options().policy == Options::Policy::Adaptive && !directives.always) {
    Device* cpu = dispatcher.services().unnamedHost();
    const Policy::Observer observer{.trace = [this](const std::string& line) { trace("{}", line); },
                                    .declined = [this](const auto& reason) { setDeclined(reason); }};
    policy_ = std::make_unique<Policy>(observer, cpu != nullptr);
    for (Device* device : cpu != nullptr ? std::span<Device* const>(&cpu, 1) : dispatcher.services().devices()) {
      addDevice(*device);
    }
  }
}

void Pipeline::addDevice(Device& device) {
  if (nextTarget_ == targets_.size() || std::ranges::count(targets_, &device) > 0) return;
  targets_.at(nextTarget_++) = &device;
  policy_->addTarget({device.name(), device.name() == "cpu", device.memoryBytes()});
}

Device& Pipeline::device() const {
  const auto devices = dispatcher_.services().devices();
  const auto usable = std::ranges::find_if(devices, &Device::usable);
  if (usable == devices.end()) throw Declined(devices.front()->name() + " has been retired after a fault");
  return **usable;
}

int Pipeline::plan(int64_t items, bool isPlaced) {
  if (refused_) return kMostCallsUnasked;
  if (items <= 0) return 1;
  if (items < fewestItems_) fewestItems_ = items;
  if (policy_ && !isPlaced) return hasGivenUp_ ? kMostCallsUnasked : policy_->plan(items);
  const std::lock_guard lock(mutex_);
  return static_cast<int>(backoff_.take(kMostCallsUnasked));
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
  if (policy_ && time) policy_->ranStock(items, *time);
}

TargetSet Pipeline::prepare(Jvm& jvm, Object work, Target target) {
  if (target == kSearch) {
    search(jvm, work);
  } else {
    compileFor(jvm, work, target);
  }
  return policy_->takeDue();
}

double Pipeline::leastBytesPerItem(Jvm& jvm, Object work) {
  try {
    return versions_.screen(jvm.classes(), work);
  } catch (const std::exception& error) {
    if (!mayPass(error)) throw;
    return 0;  // The search is not repeated, so a transient failure must not end it.
  }
}

// Loading a GPU's driver takes far longer than finding out that there will be nothing for it to run.
void Pipeline::search(Jvm& jvm, Object work) {
  try {
    if (!policy_->continuesSearch(leastBytesPerItem(jvm, work))) return;
    for (Device* device : dispatcher_.services().devices()) addDevice(*device);
  } catch (const std::exception& error) {
    // The CPU may have a kernel for other objects than these.
    if (!policy_->hasDevice()) dismiss(kJvm + 1, error.what());
  }
  policy_->dismiss(kSearch);
  if (policy_->hasGivenUp()) hasGivenUp_ = true;
}

void Pipeline::compileFor(Jvm& jvm, Object work, Target target) {
  Device& chosen = device(target);
  bool isNew = false;
  try {
    isNew = ensureKernel(jvm, work, chosen);
  } catch (const std::exception& error) {
    const auto isOfUse = [&](const auto& version) { return &version->device == &chosen && version->kernel; };
    // With no kernel at all there is nothing to measure, now or later.
    const bool mayGetKernel = mayPass(error) || std::ranges::any_of(*versions_.list(), isOfUse);
    if (!chosen.usable() || !mayGetKernel) return dismiss(target, error.what());
    setDeclined(error.what());
    // So that a later success clears the reason. A first failure skips no call: the policy has its own back-off.
    const std::lock_guard lock(mutex_);
    if (!backoff_.hasFailed()) backoff_.failed();
  }
  policy_->prepared(target, chosen.memoryBytes(), isNew);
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
  versions_.compile(jvm.classes(), work, device, *seen, found == seen->end() ? nullptr : found->get(),
                    policy_->preparesForLongCall());
  const auto now = versions_.list();
  if (const auto made = std::ranges::find_if(*now, fits); made != now->end()) (*made)->requireKernel();
  return true;
}

void Pipeline::dismiss(Target target, const std::string& reason) {
  policy_->dismiss(target);
  if (policy_->hasGivenUp()) hasGivenUp_ = true;
  if (!policy_->hasDevice()) {
    setDeclined(reason);
  } else {
    trace("passes over {}: {}", device(target).name(), reason);
  }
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
