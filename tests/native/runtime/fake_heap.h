#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <span>
#include <utility>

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

  explicit FakeHeap(bool compressed = true) : file_(memfd_create("heap", 0)), start_(map()), alias_(map()) {
    layout.heapBase = compressed ? start_ - 4096 : 0;
    layout.referenceBytes = compressed ? 4 : 8;
    layout.referenceShift = compressed ? 3 : 0;
    top_ = start_ - layout.heapBase;
  }
  FakeHeap(const FakeHeap&) = delete;
  FakeHeap& operator=(const FakeHeap&) = delete;
  ~FakeHeap() {
    for (const uint64_t start : {start_, alias_}) munmap(reinterpret_cast<void*>(start), kBytes);
    close(file_);
  }

  /// The same pages at other addresses. Like a device's, writes there do not pass the heap's page tables.
  [[nodiscard]] uint64_t aliasOf(uint64_t address) const { return address - start_ + alias_; }

  /// Gives it new pages, of zeros, as a collector does when it uncommits and commits. Aliases keep the old ones.
  void replacePages() {
    close(std::exchange(file_, memfd_create("heap", 0)));
    static_cast<void>(map(start_));
    alias_ = map();
  }

  [[nodiscard]] HeapRange range() const { return {start_, kBytes, layout.heapBase, 1 << 20}; }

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
  [[nodiscard]] uint64_t map(uint64_t at = 0) const {
    static_cast<void>(ftruncate(file_, kBytes));
    return reinterpret_cast<uint64_t>(mmap(reinterpret_cast<void*>(at), kBytes, PROT_READ | PROT_WRITE,
                                           MAP_SHARED | (at != 0 ? MAP_FIXED : 0), file_, 0));
  }

  int file_;
  uint64_t start_;
  uint64_t alias_;
  Reference top_ = 0;
};

}  // namespace sunda::test
