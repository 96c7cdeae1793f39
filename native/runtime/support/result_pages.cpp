#include "runtime/support/result_pages.h"

#include <sys/mman.h>

#include "runtime/support/thread_pool.h"

namespace sunda {
namespace {

constexpr uint64_t kPage = 4096;
constexpr uint64_t kBlock = 2 << 20;
constexpr uint64_t kLargestGap = 32 << 20;
constexpr uint64_t kMostTogether = 5;

void* at(uint64_t address) { return reinterpret_cast<void*>(address); }  // NOLINT(performance-no-int-to-ptr)

bool isUntouched(uint64_t address) {
  unsigned char resident = 1;
  return mincore(at(roundDown(address, kPage)), kPage, &resident) == 0 && (resident & 1) == 0;
}

}  // namespace

// The advice may be refused, as for pages that the JVM has not committed. It then takes the faults itself.
void ResultPages::expect(uint64_t bytes, uint32_t others, uint32_t threads) const {
  std::unique_lock lock(mutex_);
  if (lastEnd_ == 0) return;
  const uint64_t start = lastEnd_ + gap_ + others * (bytes + gap_);
  const Range blocks = overlap(roundOut({start, start + bytes}, kBlock), heap_);
  lock.unlock();
  if (blocks.empty() || !isUntouched(blocks.start + blocks.size() / 2)) return;
  ThreadPool::forEach(blocks.size() / kBlock, threads, [&](size_t block) {
    (void)madvise(at(blocks.start + block * kBlock), kBlock, MADV_POPULATE_WRITE);
  });
}

void ResultPages::expectAt(Range addresses) const {
  const Range pages = overlap(roundOut(addresses, kPage), heap_);
  if (!pages.empty() && isUntouched(pages.end - 1)) (void)madvise(at(pages.start), pages.size(), MADV_POPULATE_WRITE);
}

void ResultPages::allocated(Range array) {
  const std::lock_guard lock(mutex_);
  if (array.start >= lastEnd_ && array.start - lastEnd_ <= kLargestGap) gap_ = array.start - lastEnd_;
  // Those that were under way together end in any order; one far below is the first after a collection.
  if (array.end > lastEnd_ || lastEnd_ - array.end > kMostTogether * array.size()) lastEnd_ = array.end;
}

}  // namespace sunda
