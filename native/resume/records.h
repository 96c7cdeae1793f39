// Checked views of what launch.h describes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "kernel/launch.h"
#include "resume/script.h"

namespace sunda::resume {

struct Record : RecordHeader {
  std::span<const uint64_t> payload;

  static constexpr size_t kHeaderWords = sizeof(RecordHeader) / sizeof(uint64_t);

  explicit Record(const uint64_t* words) {
    std::memcpy(static_cast<void*>(static_cast<RecordHeader*>(this)), words, sizeof(RecordHeader));
    payload = {words + kHeaderWords, payloadWords};
  }

  [[nodiscard]] uint64_t word(uint64_t index) const {
    if (index >= payload.size()) throw MalformedRecord("a value lies outside its record");
    return payload[index];
  }
};

/// One item's temporaries, as they were when it left the device.
class Arena {
 public:
  Arena() = default;
  explicit Arena(const Record& record)
      : header_{record.word(0), record.word(1)}, bytes_(std::as_bytes(record.payload).subspan(sizeof(ArenaHeader))) {}

  [[nodiscard]] Reference lastStore() const { return header_.lastStore; }
  [[nodiscard]] size_t size() const { return bytes_.size(); }
  [[nodiscard]] size_t offsetOf(Reference reference) const { return reference - header_.start; }
  [[nodiscard]] bool contains(Reference reference) const { return reference != 0 && offsetOf(reference) < size(); }

  [[nodiscard]] std::span<const std::byte> bytes(Reference first, size_t count) const {
    if (offsetOf(first) > size() || count > size() - offsetOf(first)) {
      throw MalformedRecord("an object lies outside its arena");
    }
    return bytes_.subspan(offsetOf(first), count);
  }

  template <class T>
  [[nodiscard]] T read(Reference place) const {
    T value;
    std::memcpy(static_cast<void*>(&value), bytes(place, sizeof value).data(), sizeof value);
    return value;
  }

  /// The last comes first.
  void forEachStore(auto visit) const {
    size_t count = 0;
    for (Reference at = lastStore(); at != 0; at = read<DeferredStore>(at).previous) {
      if (count++ > size() / sizeof(DeferredStore)) throw MalformedRecord("stores form a cycle");
      visit(read<DeferredStore>(at));
    }
  }

 private:
  ArenaHeader header_;
  std::span<const std::byte> bytes_;
};

}  // namespace sunda::resume
