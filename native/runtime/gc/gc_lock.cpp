#include "runtime/gc/gc_lock.h"

namespace sunda {

Gate::Pass::Pass(Gate& gate) : gate_(gate) {
  std::unique_lock lock(gate_.mutex_);
  gate_.changed_.wait(lock, [this] { return gate_.closed_ == 0; });
  gate_.inside_++;
}

Gate::Pass::~Pass() {
  const std::lock_guard lock(gate_.mutex_);
  if (--gate_.inside_ == 0 && gate_.closed_ > 0) gate_.changed_.notify_all();
}

void Gate::close() {
  std::unique_lock lock(mutex_);
  closed_++;
  changed_.wait(lock, [this] { return inside_ == 0; });
  epoch_++;
}

void Gate::open() {
  const std::lock_guard lock(mutex_);
  if (--closed_ == 0) changed_.notify_all();
}

}  // namespace sunda
