#include "jni/hotspot/image_space.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include "jni/hotspot/vm_structs.h"
#include "jni/support/jni_support.h"
#include "kernel/profile.h"

namespace sunda::jni {
namespace {

/// No less than any device's mappings need.
constexpr uint64_t kAlignment = 32 << 20;

void* mapZeros(uint64_t address, uint64_t bytes, int flags) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return mmap(reinterpret_cast<void*>(address), bytes, PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
}

/// The twins follow it.
Range reserve() {
  uint64_t bytes = roundUp(vm::sizeFlag("MaxHeapSize"), kAlignment);
  if (vm::isOn("UseCompressedOops"))
    bytes = std::min(bytes, (uint64_t{1} << (32 + ImageSpace::kReferenceShift)) - kAlignment);
  void* mapping = mapZeros(0, 2 * bytes + 2 * kAlignment, 0);
  if (mapping == MAP_FAILED)
    throw JvmError(fmt::format("the system refuses {} MB of addresses for copies of the heap", bytes >> 19));
  const uint64_t start = roundUp(reinterpret_cast<uint64_t>(mapping), kAlignment) + kAlignment;
  return {start, start + bytes};
}

}  // namespace

ImageSpace::ImageSpace() : addresses_(reserve()), reaper_([this] { freeIfIdle(); }) {}

ImageSpace& ImageSpace::instance() {
  static auto& space = *new ImageSpace;
  return space;
}

uint64_t ImageSpace::base() const { return addresses_.start - kAlignment; }

// By a new mapping, as a collector frees pages: that is what ends a device's pins on them.
void ImageSpace::freeIfIdle() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || usedBytes_ == 0 || !idle_.age()) return;
  const uint64_t bytes = roundUp(std::exchange(usedBytes_, 0), kPageBytes);
  for (const uint64_t start : {addresses_.start, addresses_.end}) (void)mapZeros(start, bytes, MAP_FIXED);
}

ImageSpace::Turn::Turn() : space_(instance()), lock_(space_.mutex_), next_(space_.addresses_.start) {}

uint64_t ImageSpace::Turn::allocate(uint64_t bytes) {
  bytes = roundUp(bytes, uint64_t{1} << kReferenceShift);
  if (bytes > space_.addresses_.end - next_) {
    throw Declined(fmt::format("its arrays take more than {} MB", space_.addresses_.size() >> 20));
  }
  const uint64_t address = std::exchange(next_, next_ + bytes);
  const uint64_t used = next_ - space_.addresses_.start;
  space_.usedBytes_ = std::max(space_.usedBytes_, used);
  space_.idle_.endIfNeeded(used, space_.usedBytes_);
  return address;
}

}  // namespace sunda::jni
