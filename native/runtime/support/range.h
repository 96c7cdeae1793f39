#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace sunda {

inline constexpr uint64_t kPageBytes = 4096;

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

/// The sum wraps around, so `shift` may stand for a negative number.
constexpr Range shifted(Range range, uint64_t shift) { return {range.start + shift, range.end + shift}; }

/// Adds a range that starts no earlier than the last, and joins the two if they touch or overlap.
inline void append(std::vector<Range>& ranges, Range range) {
  if (range.empty()) return;
  if (ranges.empty() || range.start > ranges.back().end) return ranges.push_back(range);
  ranges.back().end = std::max(ranges.back().end, range.end);
}

/// Sorts the ranges, and joins those that touch or overlap.
void coalesce(std::vector<Range>& ranges);

// These take coalesced ranges, and give such.
void unite(std::vector<Range>& ranges, const std::vector<Range>& more);
[[nodiscard]] std::vector<Range> united(const std::vector<Range>& left, const std::vector<Range>& right);
[[nodiscard]] std::vector<Range> without(const std::vector<Range>& ranges, const std::vector<Range>& holes);
/// What is in both. It is quickest if `bounds` are the fewer.
[[nodiscard]] std::vector<Range> within(const std::vector<Range>& ranges, const std::vector<Range>& bounds);
[[nodiscard]] bool meet(const std::vector<Range>& ranges, Range range);
[[nodiscard]] bool meet(const std::vector<Range>& left, const std::vector<Range>& right);
[[nodiscard]] std::vector<Range> roundOut(const std::vector<Range>& ranges, uint64_t unit);

/// Which ranges are worth handling as one run of whole units.
struct Density {
  uint64_t unit = 1;
  uint64_t mostGap = 0;             ///< Between their units.
  uint64_t leastBytes = 0;          ///< Of the ranges in a run.
  uint64_t mostWaste = UINT32_MAX;  ///< They are at least one byte in so many of it.
};

[[nodiscard]] std::vector<Range> denseRuns(std::span<const Range> ranges, const Density& density);

[[nodiscard]] uint64_t totalSize(const std::vector<Range>& ranges);

}  // namespace sunda
