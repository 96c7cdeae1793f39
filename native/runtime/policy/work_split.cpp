#include "runtime/policy/work_split.h"

#include <algorithm>
#include <cmath>

namespace sunda {
namespace {

/// To wake the pool's threads and to wait for the last of them.
constexpr double kCostOfSharing = 0.2 * kMillisecond;
/// A further member must shorten the call to this fraction of it. Less would be lost to the others' slowing down.
constexpr double kWorthAMember = 0.85;
constexpr double kLeastFraction = 0.01;

double fixedOf(const Split::Offer& offer) { return offer.costs.time(0); }
double perItemOf(const Split::Offer& offer) { return std::max(offer.costs.time(1) - offer.costs.time(0), 1e-6); }

}  // namespace

std::optional<Split> Split::among(std::span<const Offer> offers, double items) {
  double speed = 0;
  double itemsLostToFixedCosts = 0;
  for (const Offer& offer : offers) {
    speed += 1 / perItemOf(offer);
    itemsLostToFixedCosts += fixedOf(offer) / perItemOf(offer);
  }
  Split split;
  const double time = (items + itemsLostToFixedCosts) / speed;
  for (const bool onHost : {false, true}) {
    for (const Offer& offer : offers) {
      const double fraction = (time - fixedOf(offer)) / perItemOf(offer) / items;
      if (fraction < kLeastFraction) return std::nullopt;
      if (offer.onHost == onHost) split.members_.push_back({offer.target, fraction});
    }
  }
  split.time_ = time + kCostOfSharing;
  return split;
}

std::optional<Split> Split::best(std::span<const Offer> offers, double items) {
  std::vector<Offer> bySpeed(offers.begin(), offers.end());
  std::ranges::sort(bySpeed, {}, [&](const Offer& offer) { return offer.costs.time(items); });
  std::vector<Offer> chosen;
  std::optional<Split> best;
  for (const Offer& offer : bySpeed) {
    if (offer.onHost && std::ranges::any_of(chosen, &Offer::onHost)) continue;
    chosen.push_back(offer);
    if (chosen.size() == 1) continue;
    const auto larger = among(chosen, items);
    if (larger && larger->time_ < kWorthAMember * (best ? best->time_ : chosen.front().costs.time(items))) {
      best = larger;
    } else {
      chosen.pop_back();
    }
  }
  return best;
}

TargetSet Split::targets() const {
  TargetSet targets = 0;
  for (const Member& member : members_) targets |= setOf(member.target);
  return targets;
}

std::vector<Partition> Split::partitions(int64_t items) const {
  std::vector<Partition> partitions;
  int64_t left = items;
  for (const Member& member : members_) {
    const double wanted = std::round(member.fraction * real(items));
    const bool takesRest = &member == &members_.back() || wanted >= real(left);
    const int64_t taken = takesRest ? left : static_cast<int64_t>(wanted);
    if (taken > 0) partitions.push_back({member.target, taken});
    left -= taken;
  }
  return partitions;
}

double Split::rebalance(const std::map<Target, Sample>& ran) {
  double items = 0;
  double speed = 0;
  for (const auto& [target, sample] : ran) {
    items += sample.items;
    speed += 1 / sample.rate();
  }
  if (ran.size() < members_.size()) return items / speed;
  double sum = 0;
  for (Member& member : members_) {
    // Half of the way, or noise would make it swing.
    member.fraction = std::max((member.fraction + 1 / ran.at(member.target).rate() / speed) / 2, kLeastFraction);
    sum += member.fraction;
  }
  for (Member& member : members_) member.fraction /= sum;
  return items / speed;
}

}  // namespace sunda
