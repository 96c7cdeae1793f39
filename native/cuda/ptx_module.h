#pragma once

#include <string>

#include "cuda/context.h"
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

  [[nodiscard]] uint32_t residentThreads() const override { return residentThreads_; }

  FunctionHandle main = nullptr;
  FunctionHandle combine = nullptr;
  size_t stackBytes = 0;  ///< For each thread.

 private:
  Context::Undo unload_;
  uint32_t residentThreads_ = 0;
};

}  // namespace sunda::cuda
