#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace sunda {

/// Addresses, references or indices from `start` up to, but without, `end`.
struct Range {
  uint64_t start = 0;
  uint64_t end = 0;

  [[nodiscard]] uint64_t size() const { return end - start; }
  [[nodiscard]] bool empty() const { return end <= start; }
  bool operator==(const Range&) const = default;
};

constexpr uint64_t roundDown(uint64_t value, uint64_t unit) { return value / unit * unit; }
constexpr uint64_t divideUp(uint64_t value, uint64_t unit) { return value / unit + (value % unit != 0 ? 1 : 0); }
constexpr uint64_t roundUp(uint64_t value, uint64_t unit) { return divideUp(value, unit) * unit; }

/// The whole units that the range touches.
constexpr Range roundOut(Range range, uint64_t unit) {
  return {roundDown(range.start, unit), roundUp(range.end, unit)};
}

constexpr Range overlap(Range left, Range right) {
  return {std::max(left.start, right.start), std::min(left.end, right.end)};
}

/// Sorts the ranges, and joins those that touch or overlap.
void coalesce(std::vector<Range>& ranges);

/// Adds `more` to `ranges`. Both must be coalesced, and the result is.
void unite(std::vector<Range>& ranges, const std::vector<Range>& more);

/// What is in `ranges` and not in `holes`. Both must be coalesced, and the result is.
[[nodiscard]] std::vector<Range> without(const std::vector<Range>& ranges, const std::vector<Range>& holes);

[[nodiscard]] uint64_t totalSize(const std::vector<Range>& ranges);

}  // namespace sunda
