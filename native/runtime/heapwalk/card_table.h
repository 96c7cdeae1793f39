// Marks beside the heap, found from a Reference by a shift.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/support/range.h"

namespace sunda {

/// A byte for each 2^shift bytes of the heap, zero at first. Only the pages that are touched take memory.
class SideTable {
 public:
  SideTable(Range references, uint32_t shift);
  SideTable(const SideTable&) = delete;
  SideTable& operator=(const SideTable&) = delete;
  ~SideTable();

  /// Added to `reference >> shift`, gives the address of its byte.
  [[nodiscard]] uintptr_t origin() const { return origin_; }
  [[nodiscard]] uint8_t* at(uint64_t index) const { return reinterpret_cast<uint8_t*>(origin_ + index); }
  /// Multiples of eight at both ends.
  [[nodiscard]] Range indices() const { return indices_; }
  /// Zeroes it, and gives its pages back.
  void release();

 private:
  Range indices_;
  uintptr_t origin_ = 0;
};

/// A set of cards, the small blocks in which a footprint is copied. Any number of threads may mark at once.
class CardTable {
 public:
  static constexpr uint32_t kCardShift = 9;
  static constexpr uint64_t kCardBytes = uint64_t{1} << kCardShift;
  /// A second table tells which stretches of the first hold marks, so that finding them is quick in any heap.
  static constexpr uint32_t kStretchShift = 21;

  explicit CardTable(Range references);

  void mark(Range references) {
    for (uint64_t card = references.start >> kCardShift; card <= (references.end - 1) >> kCardShift; card++) {
      // Looking first keeps threads from fighting over cache lines.
      if (__atomic_load_n(cards_.at(card), __ATOMIC_RELAXED) != 0) continue;
      __atomic_store_n(cards_.at(card), 1, __ATOMIC_RELAXED);
      uint8_t* stretch = stretches_.at(card >> (kStretchShift - kCardShift));
      if (__atomic_load_n(stretch, __ATOMIC_RELAXED) == 0) __atomic_store_n(stretch, 1, __ATOMIC_RELAXED);
    }
  }

  /// Appends the marked cards in ascending order, and unmarks them.
  void drain(std::vector<Range>& runs);

  [[nodiscard]] const SideTable& cards() const { return cards_; }
  [[nodiscard]] const SideTable& stretches() const { return stretches_; }

 private:
  SideTable cards_;
  SideTable stretches_;
};

}  // namespace sunda
