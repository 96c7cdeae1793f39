#pragma once

#include <functional>
#include <vector>

#include "runtime/device/driver.h"

namespace sunda::cpu {

/// Carries out its commands in `wait`, on the calling thread and on workers. As the caller is then busy, one watchdog
/// thread does the ticking for all queues.
class HostQueue final : public Queue {
 public:
  void copy(Direction direction, uint64_t target, uint64_t source, uint64_t bytes) override;
  void move(const MoveList& moves, uint32_t blocks) override;
  void launch(const Module& module, Entry entry, uint32_t threads, std::span<const uint64_t> parameters) override;
  void wait(const std::function<void()>& tick) override;
  void raise(uint64_t address, uint32_t stop) override;

 private:
  std::vector<std::function<void()>> commands_;
};

}  // namespace sunda::cpu
