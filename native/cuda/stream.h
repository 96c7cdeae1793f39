#pragma once

#include <functional>
#include <future>
#include <list>
#include <optional>
#include <vector>

#include "cuda/ptx_module.h"

namespace sunda::cuda {

/// What the queues of one GPU share.
struct QueueResources {
  QueueResources(Context& context, std::future<std::string> movePtx);

  Context& context;
  /// It is compiled and loaded beside the first kernel.
  std::shared_future<std::unique_ptr<const PtxModule>> mover;
  /// With CUDA_LAUNCH_BLOCKING, a launch returns only when its kernel has ended.
  const bool isBlocking;
  /// For stop flags. Its priority gives it a hardware queue of its own, where nothing waits for a kernel.
  StreamHandle urgent = nullptr;
  Context::Undo destroyUrgent;
};

class Stream final : public Queue {
 public:
  explicit Stream(const QueueResources& resources);
  ~Stream() override;

  void copy(Direction direction, uint64_t target, uint64_t source, uint64_t bytes) override;
  void copyRowsToHost(uint64_t target, uint64_t source, uint64_t bytes, uint64_t rows, uint64_t pitch) override;
  void move(const MoveList& moves, uint32_t blocks) override;
  void launch(const Module& module, Entry entry, uint32_t threads, std::span<const uint64_t> parameters) override;
  void start() override;
  void wait(const std::function<void()>& tick) override;
  void raise(uint64_t address, uint32_t stop) override;

 private:
  /// If launches block, another thread must make them while this one supervises. So all commands are put off until
  /// `wait`.
  template <class Command>
  void submit(Command command) {
    if (!resources_.isBlocking) return command();
    putOff_.emplace_back(std::move(command));
  }
  void submitPutOff(const std::function<void()>& tick);
  void launchAll(std::span<const Launch> launches);
  void returnGraphs();

  const QueueResources& resources_;
  Context& context_;
  const Api& api_;
  StreamHandle handle_ = nullptr;
  Context::Undo destroy_;
  std::optional<Context::Running> running_;
  const PtxModule* module_ = nullptr;  ///< Of the launches since the last wait.
  std::vector<Launch> launches_;       ///< Not yet submitted.
  std::list<LaunchGraph> graphs_;      ///< The module's.
  std::vector<std::function<void()>> putOff_;
};

}  // namespace sunda::cuda
