#include "runtime/gc/gc_lock.h"

namespace sunda {

GcLock::Held::Held(GcLock& gcLock) : gcLock_(gcLock) {
  std::unique_lock lock(gcLock_.mutex_);
  gcLock_.changed_.wait(lock, [this] { return gcLock_.closed_ == 0; });
  gcLock_.inside_++;
}

GcLock::Held::~Held() {
  const std::lock_guard lock(gcLock_.mutex_);
  if (--gcLock_.inside_ == 0 && gcLock_.closed_ > 0) gcLock_.changed_.notify_all();
}

void GcLock::close() {
  std::unique_lock lock(mutex_);
  closed_++;
  changed_.wait(lock, [this] { return inside_ == 0; });
  epoch_++;
}

void GcLock::open() {
  const std::lock_guard lock(mutex_);
  if (--closed_ == 0) changed_.notify_all();
}

}  // namespace sunda
