#pragma once

#include <list>
#include <mutex>
#include <string>

#include "cuda/launch_graph.h"
#include "runtime/device/driver.h"

namespace sunda::cuda {

/// PTX that the driver has compiled and loaded.
class PtxModule final : public Module {
 public:
  struct Entries {
    const char* main = nullptr;
    const char* combine = nullptr;  ///< May be null.
    uint32_t callStackBytes = 0;
  };

  PtxModule(Context& context, const std::string& ptx, const Entries& entries);
  ~PtxModule() override;

  [[nodiscard]] uint32_t residentThreads() const override { return residentThreads_; }

  /// Adds a graph that fits these launches to the end of `loans`.
  void lendGraph(std::span<const Launch> launches, std::list<LaunchGraph>& loans) const;
  /// Once they have run.
  void takeBack(std::list<LaunchGraph>& loans) const;

  FunctionHandle main = nullptr;
  FunctionHandle combine = nullptr;
  size_t stackBytes = 0;  ///< For each thread.
  const bool recurses;

 private:
  Context& context_;
  Context::Undo unload_;
  uint32_t residentThreads_ = 0;
  mutable std::mutex mutex_;
  mutable std::list<LaunchGraph> graphs_;
};

}  // namespace sunda::cuda
