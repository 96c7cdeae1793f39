#include "runtime/heapwalk/distinctness.h"

#include <algorithm>
#include <ranges>

#include "runtime/heapwalk/card_table.h"
#include "runtime/heapwalk/walk_cache.h"
#include "runtime/support/atomic_copy.h"

namespace sunda {
namespace {

constexpr uint64_t kMostKeptBytes = 96 << 20;
constexpr size_t kMostFindings = 64;
/// So many are sorted in the time that it takes to map a table of marks and give it back, and to fault in a page of it.
constexpr size_t kSortedForATable = 4096;
constexpr size_t kSortedForAPage = 64;

bool equals(const Distinctness::List& list, const std::vector<std::byte>& copy, uint32_t threads) {
  const std::byte* next = copy.data();
  return std::ranges::all_of(list, [&](std::span<const std::byte> slots) {
    return slots.empty() || sameBytes(slots.data(), std::exchange(next, next + slots.size()), slots.size(), threads);
  });
}

auto objectsIn(const ObjectLayout& layout, const std::vector<std::byte>& slots) {
  return std::views::iota(size_t{0}, slots.size() / layout.referenceBytes) |
         std::views::transform([&](size_t row) { return referenceAt(layout, slots.data(), row); });
}

bool findsRepeatBySorting(const ObjectLayout& layout, const std::vector<std::byte>& first,
                          const std::vector<std::byte>& second) {
  std::vector<Reference> objects;
  std::ranges::remove_copy(objectsIn(layout, first), std::back_inserter(objects), 0);
  std::ranges::sort(objects);
  if (second.empty()) return std::ranges::adjacent_find(objects) != objects.end();
  return std::ranges::any_of(objectsIn(layout, second),
                             [&](Reference object) { return std::ranges::binary_search(objects, object); });
}

/// Whether an object of `first` is also in `second`; or if that is empty, twice in `first`.
bool findsRepeat(const ObjectLayout& layout, const std::vector<std::byte>& first,
                 const std::vector<std::byte>& second) {
  Range hull{UINT64_MAX, 0};
  for (const Reference object : objectsIn(layout, first)) {
    if (object != 0) hull = {std::min(hull.start, object), std::max(hull.end, object + 1)};
  }
  if (hull.empty()) return false;
  constexpr uint32_t kShift = 6;  // A bit for every eight bytes.
  const size_t objects = (first.size() + second.size()) / layout.referenceBytes;
  if (objects <= kSortedForATable + kSortedForAPage * (hull.size() >> kShift) / kPageBytes)
    return findsRepeatBySorting(layout, first, second);
  const SideTable marks(hull, kShift);
  const auto bitOf = [](Reference object) { return static_cast<uint8_t>(1U << (object / 8 % 8)); };
  const auto isMarked = [&](Reference object) {
    return object >= hull.start && object < hull.end && (*marks.at(object >> kShift) & bitOf(object)) != 0;
  };
  for (const Reference object : objectsIn(layout, first)) {
    if (second.empty() && isMarked(object)) return true;
    if (object != 0) *marks.at(object >> kShift) |= bitOf(object);
  }
  return std::ranges::any_of(objectsIn(layout, second), isMarked);
}

}  // namespace

uint64_t bytesOf(const Distinctness::List& list) {
  uint64_t bytes = 0;
  for (const auto& slots : list) bytes += slots.size();
  return bytes;
}

std::vector<std::byte> joined(const Distinctness::List& list) {
  std::vector<std::byte> copy(bytesOf(list));
  std::byte* next = copy.data();
  for (const auto& slots : list) copyWhole(std::exchange(next, next + slots.size()), slots.data(), slots.size());
  return copy;
}

bool Distinctness::hasNoRepeats(const ObjectLayout& layout, const List& list, uint32_t threads) {
  return bytesOf(list) <= layout.referenceBytes || test(layout, list, {}, threads);
}

bool Distinctness::areDisjoint(const ObjectLayout& layout, const List& first, const List& second, uint32_t threads) {
  if (bytesOf(first) > bytesOf(second)) return areDisjoint(layout, second, first, threads);
  return bytesOf(first) == 0 || test(layout, first, second, threads);
}

bool Distinctness::test(const ObjectLayout& layout, const List& first, const List& second, uint32_t threads) {
  const std::pair sizes{bytesOf(first), bytesOf(second)};
  std::vector<std::shared_ptr<const Finding>> candidates;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [finding, idle] : entries_) {
      if (std::pair{finding->first.size(), finding->second.size()} == sizes) candidates.push_back(finding);
    }
  }
  const auto known = std::ranges::find_if(candidates.rbegin(), candidates.rend(), [&](const auto& finding) {
    return equals(first, finding->first, threads) && equals(second, finding->second, threads);
  });
  const bool isNew = known == candidates.rend();
  const auto finding = isNew ? std::make_shared<const Finding>(Finding{joined(first), joined(second)}) : *known;
  if (isNew && findsRepeat(layout, finding->first, finding->second)) return false;
  keep(finding);
  return true;
}

void Distinctness::keep(const std::shared_ptr<const Finding>& finding) {
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [&](const Entry& each) { return each.finding == finding; });
  entries_.push_back({finding});
  uint64_t bytes = 0;
  size_t kept = 0;
  for (; kept < std::min(entries_.size(), kMostFindings); kept++) {
    const Finding& each = *entries_[entries_.size() - 1 - kept].finding;
    bytes += each.first.size() + each.second.size();
    if (bytes > kMostKeptBytes) break;
  }
  entries_.erase(entries_.begin(), entries_.end() - static_cast<ptrdiff_t>(kept));
}

void Distinctness::reapIdle() {
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [](Entry& each) { return each.idle.age(); });
}

}  // namespace sunda
