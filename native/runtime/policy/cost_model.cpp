#include "runtime/policy/cost_model.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <span>

namespace sunda {
namespace {

/// Two samples that are closer in size than this show more of the noise than of the fixed cost.
constexpr double kLeastSpread = 1.5;

Costs::Line lineThrough(double items, double value, double otherItems, double otherValue) {
  const double perItem = std::clamp((value - otherValue) / (items - otherItems), 0.0, value / items);
  return {value - perItem * items, perItem};
}

/// A device that works on the heap itself moves no bytes, whatever it takes to get at them.
double baseOf(const Sample& sample) { return sample.bytes > 0 ? sample.time - sample.transfer : sample.time; }

bool areApart(const Sample& one, const Sample& other) {
  return std::max(one.items, other.items) >= kLeastSpread * std::min(one.items, other.items);
}

}  // namespace

int sizeClassOf(int64_t items) { return static_cast<int>(std::bit_width(static_cast<uint64_t>(items))); }

Sample& Sample::operator+=(const Sample& other) {
  items += other.items;
  time += other.time;
  work += other.work;
  transfer += other.transfer;
  bytes += other.bytes;
  busTime += other.busTime;
  return *this;
}

Costs Costs::fit(const Sample& anchor, const std::optional<Sample>& other) {
  const Sample launch{.time = std::min(kLeastDeviceTime, std::max(baseOf(anchor) - anchor.work, 0.0))};
  const Sample& second = other && areApart(anchor, *other) ? *other : launch;
  return {.base = lineThrough(anchor.items, std::max(baseOf(anchor), 0.0), second.items, baseOf(second)),
          .work = lineThrough(anchor.items, anchor.work, second.items, second.work),
          .bytes = lineThrough(anchor.items, anchor.bytes, second.items, second.bytes),
          .perByte = anchor.bytes > 0 ? std::min(anchor.transfer, anchor.time) / anchor.bytes : 0,
          .busTimePerByte = anchor.bytes > 0 ? std::min(anchor.busTime, anchor.transfer) / anchor.bytes : 0};
}

double Costs::lowerBound(double items) const { return std::max(work.at(items), busTimePerByte * bytes.at(items)); }

const Sample& CostModel::Size::best() const {
  if (count == 0) return part;
  return *std::ranges::min_element(std::span(wholes).first(std::min(count, wholes.size())), {}, &Sample::rate);
}

void CostModel::addWhole(const Sample& sample) {
  Size& size = sizes_[sizeClassOf(static_cast<int64_t>(sample.items))];
  size.wholes.at(size.count++ % size.wholes.size()) = sample;
  size.lowerBoundRate = Costs::fit(size.best(), std::nullopt).lowerBound(size.best().items) / size.best().items;
}

void CostModel::setPart(int64_t items, const Sample& sample, double lowerBound) {
  Size& size = sizes_[sizeClassOf(items)];
  if (size.count == 0) size = {.part = sample, .lowerBoundRate = lowerBound / real(items)};
}

void CostModel::scaleWork(int64_t items, double factor) {
  if (!knows(items)) return;
  Sample guess = sizes_.at(sizeClassOf(items)).best();
  guess.time += std::min(guess.work, guess.time) * (factor - 1);
  guess.work *= factor;
  forget(items);
  setPart(items, guess, Costs::fit(guess, std::nullopt).lowerBound(real(items)));
}

bool CostModel::knowsWhole(int64_t items) const { return knows(items) && sizes_.at(sizeClassOf(items)).count > 0; }

const CostModel::Size* CostModel::nearest(int64_t items, const Size* besides) const {
  const Size* found = nullptr;
  int least = INT32_MAX;
  for (const auto& [sizeClass, size] : sizes_) {
    const int distance = std::abs(sizeClass - sizeClassOf(items));
    const bool isFit = besides == nullptr || (size.count > 0 && areApart(size.best(), besides->best()));
    if (isFit && distance <= least) {
      found = &size;
      least = distance;
    }
  }
  return found;
}

std::optional<Costs> CostModel::costs(int64_t items) const {
  const Size* anchor = nearest(items, nullptr);
  if (anchor == nullptr) return std::nullopt;
  const Size* other = anchor->count > 0 ? nearest(items, anchor) : nullptr;
  return Costs::fit(anchor->best(), other != nullptr ? std::optional(other->best()) : std::nullopt);
}

double CostModel::lowerBound(int64_t items, int64_t taken) const {
  const Size* anchor = nearest(items, nullptr);
  const auto wanted = real(taken);
  if (anchor == nullptr) return 0;
  if (knows(items)) return anchor->lowerBoundRate * wanted;
  if (anchor->count > 0 && nearest(items, anchor) != nullptr) return costs(items)->lowerBound(wanted);
  // All that one smaller call took may have been fixed.
  return anchor->lowerBoundRate * std::min(wanted, anchor->best().items);
}

}  // namespace sunda
