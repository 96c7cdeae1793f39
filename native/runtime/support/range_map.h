#pragma once

#include <cstdint>
#include <map>

#include "runtime/support/range.h"

namespace sunda {

/// A number for some addresses. Neighbours that have the same number share one entry.
class RangeMap {
 public:
  void assign(Range range, uint64_t value);
  void erase(Range range);
  [[nodiscard]] size_t entries() const { return entries_.size(); }

  /// Shows `take` each part of the range that has a number, and that number, in ascending order.
  template <class Take>
  void forEach(Range range, Take take) const {
    for (auto entry = entries_.upper_bound(range.start); entry != entries_.end(); ++entry) {
      const Range part = overlap(range, {entry->second.start, entry->first});
      if (part.empty()) return;
      take(part, entry->second.value);
    }
  }

 private:
  struct Entry {
    uint64_t start = 0;
    uint64_t value = 0;
  };

  std::map<uint64_t, Entry> entries_;  ///< By their ends.
};

}  // namespace sunda
