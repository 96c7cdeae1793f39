// The common runtime's Module and Queue, on HSA.
#pragma once

#include <atomic>

#include <functional>
#include <mutex>
#include <vector>

#include "codegen/codegen.h"
#include "hsa/channel.h"
#include "hsa/executable.h"
#include "runtime/device/driver.h"

namespace sunda::hsa {

class LoadedModule final : public Module {
 public:
  LoadedModule(const Agent& agent, const codegen::Target& target, const KernelInfo& info, std::string codeObject);

  [[nodiscard]] uint32_t residentThreads() const override { return residentThreads_; }
  [[nodiscard]] const LoadedKernel& kernel(Queue::Entry entry) const {
    return entry == Queue::Entry::Items ? items_ : combine_;
  }

 private:
  Executable executable_;
  LoadedKernel items_;
  LoadedKernel combine_;
  uint32_t residentThreads_;
};

/// What the queues of one agent share.
class Services {
 public:
  Services(const Agent& agent, const codegen::Target& target);

  [[nodiscard]] const LoadedKernel& move() const { return move_; }

  /// Stores to the device's memory while other kernels run. A kernel does it, since a copy engine's store would not
  /// reach the cache that they read from.
  void store(uint64_t address, uint32_t value);

 private:
  Executable executable_;
  LoadedKernel move_;
  std::unique_ptr<Memory> value_;
  std::mutex mutex_;
  Channel urgent_;
};

class CommandQueue final : public Queue {
 public:
  /// Sets `failed` if a command fails.
  CommandQueue(const Agent& agent, Services& services, std::atomic<bool>& failed)
      : services_(services), failed_(failed), channel_(agent) {}
  ~CommandQueue() override;

  void copy(Direction direction, uint64_t target, uint64_t source, uint64_t bytes) override;
  void move(const MoveList& moves, uint32_t blocks) override;
  void launch(const Module& module, Entry entry, uint32_t threads, std::span<const uint64_t> parameters) override;
  void wait(const std::function<void()>& tick) override;
  void raise(uint64_t address, uint32_t stop) override;

 private:
  struct Command {
    std::function<void()> start;
    /// Only a launch heeds Control::stop, so nothing else is worth a tick.
    bool stoppable = false;
  };

  void submit(Command command);

  Services& services_;
  std::atomic<bool>& failed_;
  Channel channel_;
  /// The first has been started.
  std::vector<Command> commands_;
  /// What the running launch has been told.
  uint32_t stop_ = 0;
};

}  // namespace sunda::hsa
