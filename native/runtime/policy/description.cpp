// What the policy tells the trace and the report.
#include <fmt/core.h>

#include "runtime/policy/policy.h"

namespace sunda {

std::string Policy::nameOf(TargetSet targets) const {
  std::string name;
  for (Target next = 1; next <= members_.size(); next++) {
    const auto target = static_cast<Target>(next % members_.size());
    if ((targets & setOf(target)) != 0) name += (name.empty() ? "" : " with ") + members_[target].name;
  }
  return name;
}

void Policy::traceChoice(const Choice& choice, const Remainder& rest) const {
  if (!choice.isTrial()) {
    return observer_.trace(fmt::format("hands the last {} of {} items to {}, for about {:.3f} ms", rest.left,
                                       rest.items, nameOf(choice.targets), choice.time / kMillisecond));
  }
  // Short calls make hundreds of trials alike.
  const auto model = models_.find(choice.targets);
  if (model != models_.end() && model->second.knowsWhole(rest.items) &&
      model->second.find(rest.items)->wholes > kWarmUpRuns && choice.time < kMillisecond)
    return;
  observer_.trace(fmt::format("tries {} on {} of {} items{}: they take {:.3f} ms on {}, and might take {:.3f} ms there",
                              nameOf(choice.targets), choice.items, rest.left,
                              choice.isBesideJvm ? " beside the JVM" : "", choice.time / kMillisecond,
                              nameOf(choice.fastest), optimisticTimeOf(choice.targets, rest) / kMillisecond));
}

void Policy::announce(int64_t items) {
  const Remainder call{items};
  const double onJvm = timeOf(setOf(kJvm), call);
  const bool isTiny = onJvm < kLeastDeviceTime;
  const auto isRival = [&](const auto& model) { return model.first != setOf(kJvm) && model.second.find(items); };
  if (!isTiny && std::ranges::none_of(models_, isRival)) return;
  const TargetSet chosen = isTiny ? setOf(kJvm) : fastest(call, candidates(call)).targets;
  if (!setChosen(items, chosen)) return;

  std::string why = fmt::format("{} items take {:.3f} ms on the JVM", items, onJvm / kMillisecond);
  for (const auto& model : models_) {
    if (isRival(model))
      why += fmt::format(", {:.3f} ms on {}", timeOf(model.first, call) / kMillisecond, nameOf(model.first));
  }
  if (chosen == setOf(kJvm)) return observer_.declined(isTiny ? why + ", less than starting a kernel" : why);
  observer_.trace(fmt::format("goes to the device: {}; {} is chosen", why, nameOf(chosen)));
  observer_.declined(std::nullopt);
}

std::vector<Comparison> Policy::comparisons() const {
  const std::lock_guard lock(mutex_);
  std::vector<Comparison> all;
  for (const auto& [number, sized] : classes_) {
    const int64_t items = sized.lastItems;
    Comparison comparison{.items = items, .calls = sized.calls};
    for (const auto& [targets, model] : models_) {
      if (items == 0 || (targets != setOf(kJvm) && model.find(items) == nullptr)) continue;
      const auto of = [&](double Sample::* quantity, int64_t taken) {
        return model.expected(items, real(taken), quantity).value_or(0);
      };
      const double fixed = std::max(of(&Sample::time, 0) - of(&Sample::transfer, 0), 0.0);
      const double time = of(&Sample::time, items);
      const double bytes = of(&Sample::bytes, items);
      const double transfer = bytes > 0 ? of(&Sample::transfer, items) : 0;
      if (targets == sized.chosen) comparison.chosen = comparison.entries.size();
      comparison.entries.push_back({nameOf(targets), time, model.knowsWhole(items), fixed,
                                    std::max(time - transfer - fixed, 0.0) / real(items),
                                    bytes > 0 ? transfer / bytes : 0, bytes});
    }
    if (comparison.entries.size() < 2) continue;
    const double onJvm = comparison.entries.front().time / real(items) * sized.offloaded.items;
    comparison.saved = (onJvm - sized.offloaded.time) * weight_;
    comparison.isJvmWarm = jvm_.find(items) != nullptr && jvm_.find(items)->warmRuns > 0;
    all.push_back(std::move(comparison));
  }
  return all;
}

}  // namespace sunda
