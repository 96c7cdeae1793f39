#pragma once

#include <sys/mman.h>

#include <cstring>
#include <span>

#include "kernel/object_layout.h"
#include "runtime/device/device.h"
#include "runtime/support/range.h"

namespace sunda::test {

/// Objects in HotSpot's layout, allocated one after another.
class FakeHeap {
 public:
  static constexpr uint64_t kBytes = 1 << 30;
  /// Where the fields of an instance begin.
  static constexpr uint32_t kFields = 16;

  explicit FakeHeap(bool compressed = true)
      : start_(reinterpret_cast<uint64_t>(
            mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    layout.heapBase = compressed ? start_ - 4096 : 0;
    layout.referenceBytes = compressed ? 4 : 8;
    layout.referenceShift = compressed ? 3 : 0;
    top_ = start_ - layout.heapBase;
  }
  FakeHeap(const FakeHeap&) = delete;
  FakeHeap& operator=(const FakeHeap&) = delete;
  ~FakeHeap() { munmap(reinterpret_cast<void*>(start_), kBytes); }

  [[nodiscard]] HeapRange range() const { return {start_, kBytes, 1 << 20}; }

  Reference object(uint64_t bytes, uint32_t classWord = 1) {
    const Reference object = top_;
    top_ += roundUp(bytes, 8);
    at<uint32_t>(object + layout.classWordOffset) = classWord;
    return object;
  }

  Reference array(Type type, uint32_t length) {
    const Reference array = object(layout.firstElement(type) + uint64_t{length} * layout.sizeOf(type));
    at<uint32_t>(array + layout.lengthOffset) = length;
    return array;
  }

  template <class T>
  [[nodiscard]] T& at(Reference place) const {
    return *reinterpret_cast<T*>(layout.heapBase + place);
  }

  template <class T>
  [[nodiscard]] std::span<T> elements(Reference array) const {
    return {&at<T>(array + kFields), at<uint32_t>(array + layout.lengthOffset)};
  }

  void link(Reference place, Reference target) const {
    if (layout.referenceBytes == 8) return __atomic_store_n(&at<uint64_t>(place), target, __ATOMIC_RELEASE);
    __atomic_store_n(&at<uint32_t>(place), target >> layout.referenceShift, __ATOMIC_RELEASE);
  }

  [[nodiscard]] Reference slot(Reference array, uint64_t index) const {
    return array + kFields + index * layout.referenceBytes;
  }

  ObjectLayout layout;

 private:
  uint64_t start_;
  Reference top_ = 0;
};

}  // namespace sunda::test
