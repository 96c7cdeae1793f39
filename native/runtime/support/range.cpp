#include "runtime/support/range.h"

namespace sunda {
namespace {

constexpr auto before = [](const Range& left, const Range& right) { return left.start < right.start; };

/// The first that ends after `address`.
auto firstAfter(const std::vector<Range>& ranges, uint64_t address) {
  return std::ranges::upper_bound(ranges, address, {}, &Range::end);
}

}  // namespace

void coalesce(std::vector<Range>& ranges) {
  if (!std::is_sorted(ranges.begin(), ranges.end(), before)) std::sort(ranges.begin(), ranges.end(), before);
  size_t kept = 0;
  for (const Range range : ranges) {
    if (range.empty()) continue;
    if (kept > 0 && range.start <= ranges[kept - 1].end) {
      ranges[kept - 1].end = std::max(ranges[kept - 1].end, range.end);
    } else {
      ranges[kept++] = range;
    }
  }
  ranges.resize(kept);
}

void unite(std::vector<Range>& ranges, const std::vector<Range>& more) {
  if (more.empty()) return;
  if (ranges.empty()) return ranges.assign(more.begin(), more.end());
  ranges = united(ranges, more);
}

std::vector<Range> united(const std::vector<Range>& left, const std::vector<Range>& right) {
  std::vector<Range> merged(left.size() + right.size());
  std::ranges::merge(left, right, merged.begin(), before);
  coalesce(merged);
  return merged;
}

std::vector<Range> without(const std::vector<Range>& ranges, const std::vector<Range>& holes) {
  std::vector<Range> left;
  auto hole = holes.begin();
  for (Range rest : ranges) {
    for (; hole != holes.end() && hole->start < rest.end; ++hole) {
      if (hole->start > rest.start) left.push_back({rest.start, hole->start});
      rest.start = std::max(rest.start, hole->end);
      if (rest.empty()) break;
    }
    if (!rest.empty()) left.push_back(rest);
  }
  return left;
}

std::vector<Range> within(const std::vector<Range>& ranges, const std::vector<Range>& bounds) {
  std::vector<Range> both;
  for (const Range& bound : bounds) {
    for (auto range = firstAfter(ranges, bound.start); range != ranges.end() && range->start < bound.end; ++range) {
      both.push_back(overlap(*range, bound));
    }
  }
  return both;
}

bool meet(const std::vector<Range>& ranges, Range range) {
  const auto other = firstAfter(ranges, range.start);
  return other != ranges.end() && other->start < range.end;
}

bool meet(const std::vector<Range>& left, const std::vector<Range>& right) {
  if (left.size() > right.size()) return meet(right, left);
  return std::ranges::any_of(left, [&](const Range& range) { return meet(right, range); });
}

std::vector<Range> roundOut(const std::vector<Range>& ranges, uint64_t unit) {
  std::vector<Range> units;
  for (const Range& range : ranges) {
    if (units.empty() || range.end > units.back().end) append(units, roundOut(range, unit));
  }
  return units;
}

std::vector<Range> denseRuns(std::span<const Range> ranges, const Density& density) {
  std::vector<Range> runs;
  Range run;
  uint64_t used = 0;
  const auto close = [&] {
    if (used > 0 && used >= density.leastBytes && used >= run.size() / density.mostWaste) runs.push_back(run);
  };
  for (const Range& range : ranges) {
    const Range next = roundOut(range, density.unit);
    if (used == 0 || next.start > run.end + density.mostGap) {
      close();
      run.start = next.start;
      used = 0;
    }
    run.end = next.end;
    used += range.size();
  }
  close();
  return runs;
}

uint64_t totalSize(const std::vector<Range>& ranges) {
  uint64_t total = 0;
  for (const Range& range : ranges) total += range.size();
  return total;
}

}  // namespace sunda
