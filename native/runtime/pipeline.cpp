#include "runtime/pipeline.h"

#include <algorithm>

#include "runtime/arguments.h"

namespace sunda {
namespace {

constexpr int kMostCallsUnasked = 1 << 16;
constexpr int kLongestRestExponent = 20;
constexpr size_t kMostThrown = 16;

}  // namespace

Pipeline::Pipeline(Dispatcher& dispatcher, Site& site, uint64_t number, const Terms& terms)
    : dispatcher_(dispatcher), site_(site), number_(number), refused_(terms.refusal.has_value()) {
  if (refused_) {
    setDeclined(terms.refusal);
  } else if (dispatcher.options().policy == Options::Policy::Adaptive && !terms.always) {
    policy_ = std::make_unique<Policy>([this](bool onDevice, const std::string& why) {
      if (onDevice) trace("goes to the device: {}", why);
      setDeclined(onDevice ? std::nullopt : std::optional(why));
    });
  }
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
  if (const int64_t rest = callsToRest_; rest > 0) {
    const auto calls = static_cast<int>(std::min<int64_t>(rest, kMostCallsUnasked));
    callsToRest_ -= calls;
    return calls;
  }
  return policy_ && !isPlaced ? policy_->plan(items) : 0;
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

void Pipeline::prepare(Host& host, Object work) {
  try {
    Device& chosen = device();
    const auto seen = variants_.list();
    const auto fits = [&](const std::shared_ptr<Variant>& variant) {
      const auto roots = ArgumentRoots::hold(variant->info(), work, host.classes());
      bool isAsExpected = false;
      if (roots) host.insideGate([&](const Gate::Pass& pass) { isAsExpected = roots->read(host, pass).has_value(); });
      return isAsExpected && &variant->device == &chosen;
    };
    const auto found = std::ranges::find_if(*seen, fits);
    if (found == seen->end() || variants_.asksForBetter(**found)) {
      variants_.compile(host.classes(), work, chosen, seen, found == seen->end() ? nullptr : found->get());
    }
    if (const auto now = variants_.list(); !now->empty()) now->front()->requireKernel();
  } catch (const std::exception& error) {
    giveBack(error.what());
    // With no kernel at all there is nothing to measure, now or later.
    if (std::ranges::none_of(*variants_.list(), [](const auto& variant) { return variant->kernel != nullptr; })) {
      callsToRest_ = INT64_MAX;
      return;
    }
  }
  policy_->prepared();
}

void Pipeline::giveBack(const std::string& reason) {
  const int earlier = std::min(givenBackInARow_++, kLongestRestExponent);
  callsToRest_ = earlier == 0 ? 0 : int64_t{1} << (2 * earlier - 1);
  setDeclined(reason);
}

void Pipeline::succeeded() {
  if (givenBackInARow_ != 0 && givenBackInARow_.exchange(0) != 0) setDeclined(std::nullopt);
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

void Pipeline::threw(const std::string& element, const std::string& exception) {
  trace("element {} threw {}", element, exception);
  site_.update([&](SiteStatistics& site) {
    if (site.thrown.size() < kMostThrown) site.thrown.push_back({element, exception});
  });
}

}  // namespace sunda
