#include "runtime/heapwalk/card_table.h"

#include <sys/mman.h>

#include <array>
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
    : cards_(roundOut(references, uint64_t{1} << kStretchShift), kCardShift), stretches_(references, kStretchShift) {}

void CardTable::drain(std::vector<Range>& runs) {
  constexpr uint32_t kCardsShift = kStretchShift - kCardShift;
  drainMarks(stretches_, stretches_.indices(), [&](Range stretches) {
    drainMarks(cards_, {stretches.start << kCardsShift, stretches.end << kCardsShift},
               [&](Range cards) { append(runs, {cards.start << kCardShift, cards.end << kCardShift}); });
  });
}

}  // namespace sunda
