// A short call is several launches: moves to the device, the items, folds, moves back. The driver takes longer to
// submit each than the GPU takes to run it, and submits a graph of them all in less time than one.
#pragma once

#include <span>
#include <vector>

#include "cuda/context.h"

namespace sunda::cuda {

struct Launch {
  FunctionHandle function = nullptr;
  uint32_t blocks = 0;
  std::vector<uint64_t> parameter;

  bool operator==(const Launch&) const = default;
};

/// Runs some functions one after another. One stream uses it at a time.
class LaunchGraph {
 public:
  LaunchGraph(Context& context, std::span<const Launch> launches);

  /// Whether they are of the same functions, in the same order.
  [[nodiscard]] bool fits(std::span<const Launch> launches) const;
  void run(std::span<const Launch> launches, StreamHandle stream);

 private:
  Context& context_;
  std::vector<Launch> launches_;
  std::vector<NodeHandle> nodes_;
  ExecutableHandle executable_ = nullptr;
  Context::Undo destroyGraph_;
  Context::Undo destroyExecutable_;
};

}  // namespace sunda::cuda
