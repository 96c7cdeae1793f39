#include "runtime/gc/gc_lock.h"

namespace sunda {

GcLock::Held::Held(GcLock& gcLock) : gcLock_(gcLock) {
  std::unique_lock lock(gcLock_.mutex_);
  gcLock_.changed_.wait(lock, [this] { return gcLock_.collections_ == 0; });
  gcLock_.holders_++;
}

GcLock::Held::~Held() {
  const std::lock_guard lock(gcLock_.mutex_);
  if (--gcLock_.holders_ == 0 && gcLock_.collections_ > 0) gcLock_.changed_.notify_all();
}

void GcLock::beginCollection() {
  std::unique_lock lock(mutex_);
  collections_++;
  changed_.wait(lock, [this] { return holders_ == 0; });
  epoch_++;
}

void GcLock::endCollection() {
  const std::lock_guard lock(mutex_);
  if (--collections_ == 0) changed_.notify_all();
}

}  // namespace sunda
