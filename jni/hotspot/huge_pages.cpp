#include "jni/hotspot/huge_pages.h"

#include <sys/mman.h>

#include <fstream>
#include <mutex>
#include <string>

#include "jni/hotspot/heap_layout.h"

namespace sunda::jni {
namespace {

std::mutex mutex;
int users = 0;

/// Otherwise the heap has them already, or can have none.
bool needsAdvice() {
  std::string mode;
  std::getline(std::ifstream("/sys/kernel/mm/transparent_hugepage/enabled"), mode);
  return mode.find("[madvise]") != std::string::npos && !vm::isOn("UseTransparentHugePages") &&
         !vm::isOn("UseLargePages") && !concurrentCollector();
}

void advise(int advice) {
  static const HeapRange heap = needsAdvice() ? readHeapRange() : HeapRange{};
  // If it is refused, the array only takes longer.
  if (heap.bytes > 0) madvise(reinterpret_cast<void*>(heap.start), heap.bytes, advice);
}

}  // namespace

HugePages::HugePages() {
  const std::lock_guard lock(mutex);
  if (users++ == 0) advise(MADV_HUGEPAGE);
}

HugePages::~HugePages() {
  const std::lock_guard lock(mutex);
  if (--users == 0) advise(MADV_NOHUGEPAGE);
}

}  // namespace sunda::jni
