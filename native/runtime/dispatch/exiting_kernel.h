#pragma once

#include <algorithm>
#include <bit>

#include "kernel/launch.h"
#include "runtime/device/device.h"

namespace sunda {

/// Stands in for code that is not worth making yet: see KernelInfo::warmUpExit. Its items exit before they begin.
class ExitingKernel final : public Kernel {
 public:
  explicit ExitingKernel(uint32_t exit) : exit_(exit) {}

  [[nodiscard]] uint64_t referencesAtRisk(const SliceRequest& /*request*/) const override { return 0; }

  /// One item is usually enough. If it was not, slices grow.
  [[nodiscard]] SliceResult run(const SliceRequest& request, const GcLock::Held& /*held*/) override {
    constexpr int64_t kMostItems = 1024;
    SliceResult result{.end = std::min(request.end, request.first + std::clamp<int64_t>(request.first, 1, kMostItems))};
    for (int64_t item = request.first; item < result.end; item++) {
      const auto words = std::bit_cast<std::array<uint64_t, 2>>(RecordHeader{.kind = exit_, .item = item});
      result.records.insert(result.records.end(), words.begin(), words.end());
    }
    return result;
  }

 private:
  uint32_t exit_;
};

}  // namespace sunda
