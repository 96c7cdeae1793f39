#include "runtime/heapwalk/card_table.h"

#include <sys/mman.h>

#include <bit>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "runtime/device/device.h"

namespace sunda {
namespace {

[[noreturn]] void fail(const char* call) {
  throw DeviceError(std::string(call) +
                    " of a table beside the heap failed: " + std::generic_category().message(errno));
}

/// Shows `take` each stretch of up to eight marked indices, and unmarks them.
template <class Take>
void drainMarks(const SideTable& table, Range indices, Take take) {
  constexpr uint64_t kAllMarked = 0x0101010101010101;
  static constexpr std::array<uint8_t, 256> kUnmarked{};
  for (uint64_t index = indices.start; index < indices.end; index += 8) {
    while (index % kUnmarked.size() == 0 && index + kUnmarked.size() < indices.end &&
           std::memcmp(table.at(index), kUnmarked.data(), kUnmarked.size()) == 0) {
      index += kUnmarked.size();
    }
    uint64_t marks = 0;
    std::memcpy(&marks, table.at(index), 8);
    if (marks == 0) continue;
    std::memset(table.at(index), 0, 8);
    if (marks == kAllMarked) {
      take(Range{index, index + 8});
      continue;
    }
    for (; marks != 0; marks &= marks - 1) {
      const uint64_t marked = index + std::countr_zero(marks) / 8;
      take(Range{marked, marked + 1});
    }
  }
}

SideTable levelOver(Range references, size_t level) {
  return {roundOut(references, uint64_t{1} << CardTable::kLevelShifts.back()), CardTable::kLevelShifts.at(level)};
}

}  // namespace

SideTable::SideTable(Range references, uint32_t shift)
    : indices_(roundOut({references.start >> shift, (references.end >> shift) + 1}, 8)) {
  void* memory =
      mmap(nullptr, indices_.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) fail("mmap");
  // Only advice: a huge page for every mark would make the table as large as it is long.
  madvise(memory, indices_.size(), MADV_NOHUGEPAGE);
  origin_ = reinterpret_cast<uintptr_t>(memory) - indices_.start;
}

SideTable::~SideTable() { munmap(at(indices_.start), indices_.size()); }

void SideTable::release() {
  if (madvise(at(indices_.start), indices_.size(), MADV_DONTNEED) != 0) fail("madvise");
}

CardTable::CardTable(Range references)
    : levels_{levelOver(references, 0), levelOver(references, 1), levelOver(references, 2)} {}

void CardTable::drain(std::vector<Range>& runs) {
  const auto below = [](size_t level, Range indices) {
    const uint32_t shift = kLevelShifts.at(level) - (level > 0 ? kLevelShifts.at(level - 1) : 0);
    return Range{indices.start << shift, indices.end << shift};
  };
  drainMarks(levels_[2], levels_[2].indices(), [&](Range coarse) {
    drainMarks(levels_[1], below(2, coarse), [&](Range fine) {
      drainMarks(levels_[0], below(1, fine), [&](Range cards) { append(runs, below(0, cards)); });
    });
  });
}

}  // namespace sunda
