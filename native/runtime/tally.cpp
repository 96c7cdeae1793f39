#include "runtime/tally.h"

#include <algorithm>
#include <cstring>

#include "kernel/launch.h"

namespace sunda {

Tally::Tally(const KernelInfo& info, std::span<const uint64_t> records) {
  constexpr size_t kHeaderWords = sizeof(RecordHeader) / sizeof(uint64_t);
  std::vector<std::pair<int64_t, int64_t>> ranges;
  RecordHeader header;
  for (size_t at = 0; at < records.size(); at += kHeaderWords + header.payloadWords) {
    std::memcpy(static_cast<void*>(&header), &records[at], sizeof header);
    if (header.kind == RecordHeader::kSkipped) {
      const auto count = static_cast<int64_t>(records[at + kHeaderWords]);
      if (count > 0) ranges.emplace_back(header.item, header.item + count);
      skippedItems += count;
    } else if (header.kind < info.exits.size() && info.exits[header.kind].reason != Reason::Unwind) {
      itemsByExit[header.kind].push_back(header.item);
      exitedItems++;
    }
  }
  std::ranges::sort(ranges);
  for (const auto& range : ranges) {
    if (!skipped.empty() && skipped.back().second == range.first) {
      skipped.back().second = range.second;
    } else {
      skipped.push_back(range);
    }
  }
}

}  // namespace sunda
