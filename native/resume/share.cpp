#include <algorithm>

#include "resume/records.h"
#include "resume/script.h"

namespace sunda::resume {
namespace {

/// Fewer are not worth waking a thread for.
constexpr size_t kRecordsInGroup = 2048;
constexpr size_t kWordsInGroup = 16 * kRecordsInGroup;

std::vector<RecordGroup::Entry> entriesOf(std::span<const uint64_t> records) {
  std::vector<RecordGroup::Entry> entries;
  entries.reserve(records.size() / 8);
  while (!records.empty()) {
    if (records.size() < Record::kHeaderWords) throw MalformedRecord("a record's header is cut short");
    const Record record(records.data());
    if (records.size() - Record::kHeaderWords < record.payloadWords) throw MalformedRecord("a record is cut short");
    if (record.kind != RecordHeader::kSkipped && record.kind != RecordHeader::kPartial) {
      entries.push_back({record.item, records.data()});
    }
    records = records.subspan(Record::kHeaderWords + record.payloadWords);
  }
  return entries;
}

}  // namespace

size_t groupsFor(size_t records, size_t words) {
  const size_t wanted = std::max(records / kRecordsInGroup, std::min(words / kWordsInGroup, records));
  return std::clamp<size_t>(wanted, 1, RecordGroup::kMost);
}

RecordGroup groupOf(std::span<const uint64_t> records) { return {entriesOf(records)}; }

std::vector<RecordGroup> divide(std::span<const uint64_t> records) {
  const std::vector<RecordGroup::Entry> entries = entriesOf(records);
  if (entries.empty()) return {};
  const auto [least, most] = std::ranges::minmax(entries, {}, &RecordGroup::Entry::item);
  const auto distanceOf = [&](const RecordGroup::Entry& entry) {
    return static_cast<uint64_t>(entry.item - least.item);
  };
  const size_t wanted = groupsFor(entries.size(), records.size());
  int shift = 0;
  while (distanceOf(most) >> shift >= wanted) shift++;

  std::vector<RecordGroup> groups((distanceOf(most) >> shift) + 1);
  for (RecordGroup& group : groups) group.entries.reserve(std::min(entries.size(), 2 * entries.size() / groups.size()));
  for (const RecordGroup::Entry& entry : entries) groups[distanceOf(entry) >> shift].entries.push_back(entry);
  std::erase_if(groups, [](const RecordGroup& group) { return group.entries.empty(); });
  return groups;
}

}  // namespace sunda::resume
