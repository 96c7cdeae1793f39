// Marks beside the heap, found from a Reference by a shift.
#pragma once

#include <array>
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
  /// Each further level tells which parts of the one before hold marks, so that finding a few is quick in any heap.
  static constexpr std::array<uint32_t, 3> kLevelShifts{kCardShift, 16, 24};
  using Origins = std::array<uintptr_t, kLevelShifts.size()>;

  explicit CardTable(Range references);

  void mark(Range references) {
    for (uint64_t card = references.start >> kCardShift; card <= (references.end - 1) >> kCardShift; card++) {
      for (size_t level = 0; level < levels_.size(); level++) {
        uint8_t* mark = levels_.at(level).at(card >> (kLevelShifts.at(level) - kCardShift));
        // Looking first keeps threads from fighting over cache lines.
        if (__atomic_load_n(mark, __ATOMIC_RELAXED) != 0) break;
        __atomic_store_n(mark, 1, __ATOMIC_RELAXED);
      }
    }
  }

  /// Appends the marked cards in ascending order, and unmarks them.
  void drain(std::vector<Range>& runs);

  /// SideTable::origin of each level.
  [[nodiscard]] Origins origins() const { return {levels_[0].origin(), levels_[1].origin(), levels_[2].origin()}; }

 private:
  std::array<SideTable, kLevelShifts.size()> levels_;
};

}  // namespace sunda
