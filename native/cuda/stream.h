#pragma once

#include <optional>

#include "cuda/ptx_module.h"

namespace sunda::cuda {

/// What the queues of one GPU share.
struct QueueResources {
  explicit QueueResources(Context& context, const std::string& movePtx);

  Context& context;
  const PtxModule mover;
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
  void move(uint64_t table, uint32_t count) override;
  void launch(const Module& module, Entry entry, uint32_t threads, std::span<const uint64_t> parameters) override;
  void wait(const std::function<void()>& tick) override;
  void raise(uint64_t address, uint32_t stop) override;

 private:
  void launch(FunctionHandle function, uint32_t blocks, const void* parameter);

  const QueueResources& resources_;
  Context& context_;
  const Api& api_;
  StreamHandle handle_ = nullptr;
  Context::Undo destroy_;
  std::optional<Context::Running> running_;
};

}  // namespace sunda::cuda
