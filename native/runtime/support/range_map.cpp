#include "runtime/support/range_map.h"

namespace sunda {

void RangeMap::assign(Range range, uint64_t value) {
  if (range.empty()) return;
  const auto same = entries_.find(range.end);
  if (same != entries_.end() && same->second.start == range.start) {
    same->second.value = value;
    return;
  }
  erase(range);
  if (const auto before = entries_.find(range.start); before != entries_.end() && before->second.value == value) {
    range.start = before->second.start;
    entries_.erase(before);
  }
  const auto after = entries_.upper_bound(range.end);
  if (after != entries_.end() && after->second.start == range.end && after->second.value == value) {
    after->second.start = range.start;
  } else {
    entries_.emplace_hint(after, range.end, Entry{range.start, value});
  }
}

void RangeMap::erase(Range range) {
  if (range.empty()) return;
  for (auto entry = entries_.upper_bound(range.start); entry != entries_.end() && entry->second.start < range.end;) {
    if (entry->second.start < range.start) entries_.emplace_hint(entry, range.start, entry->second);
    if (entry->first > range.end) {
      entry->second.start = range.end;
      return;
    }
    entry = entries_.erase(entry);
  }
}

}  // namespace sunda
