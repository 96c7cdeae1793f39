#include "runtime/support/range.h"

namespace sunda {
namespace {

constexpr auto before = [](const Range& left, const Range& right) { return left.start < right.start; };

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
  std::vector<Range> merged(ranges.size() + more.size());
  std::ranges::merge(ranges, more, merged.begin(), before);
  ranges.swap(merged);
  coalesce(ranges);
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

uint64_t totalSize(const std::vector<Range>& ranges) {
  uint64_t total = 0;
  for (const Range& range : ranges) total += range.size();
  return total;
}

}  // namespace sunda
