#include "runtime/pages/protection_policy.h"

#include <utility>

namespace sunda {
namespace {

constexpr uint32_t kReusesToPay = 8;
constexpr uint64_t kSamples = 8;
/// New arrays begin at ever other pages.
constexpr size_t kMostParts = 128 << 10;

uint64_t sampleOf(Range data, uint64_t epoch) {
  constexpr uint64_t kOddMultiplier = 0x9E3779B97F4A7C15;
  const auto* words = reinterpret_cast<const uint64_t*>(data.start);
  uint64_t sample = 0;
  for (uint64_t i = 0; i < kSamples; i++) {
    const uint64_t word = __atomic_load_n(words + data.size() / 8 * (2 * i + 1) / (2 * kSamples), __ATOMIC_RELAXED);
    sample = (sample + word) * kOddMultiplier;
    sample ^= sample >> 32;
  }
  // All new arrays are zeros, and after a collection another may lie in the same place.
  return sample == 0 ? epoch : sample;
}

}  // namespace

ProtectionPolicy::Verdict ProtectionPolicy::judge(Range pages, Range data, uint64_t epoch) {
  if (parts_.size() > kMostParts) parts_.clear();
  const auto known = parts_.lower_bound({pages.start, 0});
  const bool wasWanted = known != parts_.end() && known->first.first == pages.start;
  const auto [entry, isNew] = parts_.try_emplace({pages.start, data.start});
  Part& part = entry->second;
  const bool isSame = !isNew && overlap(part.data, data) == part.data && sampleOf(part.data, epoch) == part.sample;
  part.end = pages.end;
  part.data = data;
  part.epoch = epoch;
  part.sample = sampleOf(data, epoch);
  part.idle.end();
  if (!wasWanted) return Verdict::New;
  if (!isSame || part.protecting.take(1) > 0) return Verdict::Changing;
  part.reusesToPay = kReusesToPay;
  return Verdict::Protect;
}

void ProtectionPolicy::reused(Range pages) {
  for (auto entry = parts_.lower_bound({pages.start, 0}); entry != parts_.end() && entry->first.first < pages.end;) {
    Part& part = entry->second;
    entry = part.reusesToPay > 0 && --part.reusesToPay == 0 ? parts_.erase(entry) : std::next(entry);
  }
}

void ProtectionPolicy::written(Range pages) {
  for (auto entry = parts_.lower_bound({roundDown(pages.start, kBlockBytes), 0});
       entry != parts_.end() && entry->first.first < pages.end; ++entry) {
    Part& part = entry->second;
    if (part.end <= pages.start || std::exchange(part.reusesToPay, 0) == 0) continue;
    // Twice, since one such failure costs as much as several calls.
    part.protecting.failed();
    part.protecting.failed();
  }
}

void ProtectionPolicy::resample(Range addresses) {
  for (auto entry = parts_.lower_bound({roundDown(addresses.start, kBlockBytes), 0});
       entry != parts_.end() && entry->first.first < addresses.end; ++entry) {
    Part& part = entry->second;
    const Range own = overlap(part.data, addresses);
    if (own.empty()) continue;
    part.data = own;
    part.sample = sampleOf(own, part.epoch);
  }
}

void ProtectionPolicy::reapIdle() {
  for (auto entry = parts_.begin(); entry != parts_.end();) {
    entry = entry->second.idle.age() ? parts_.erase(entry) : std::next(entry);
  }
}

}  // namespace sunda
