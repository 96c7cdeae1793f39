#pragma once

#include "kernel/launch.h"
#include "runtime/device/driver.h"

namespace sunda::cpu {

class HostModule : public Module {
 public:
  using Entry = void (*)(const LaunchHeader* header, uint64_t thread);

  [[nodiscard]] uint32_t residentThreads() const override;

  Entry items = nullptr;
  Entry combine = nullptr;
  bool usesRowBuffers = false;
};

/// The host's processors as a device, but for the making of code: `load` must return a HostModule.
class HostDriver : public Driver {
 public:
  /// A mirror is poisoned where it is mapped and has no access elsewhere, so a kernel that strays does not get by.
  enum class Placement : uint8_t { InPlace, Mirrored };

  explicit HostDriver(Placement placement) : mirrored_(placement == Placement::Mirrored) {}

  [[nodiscard]] std::string name() const override { return mirrored_ ? "cpu:mirrored" : "cpu"; }
  [[nodiscard]] std::string description() const override;
  [[nodiscard]] Capabilities capabilities() const override {
    return {.sharedAtomics = !mirrored_, .spreads = mirrored_};
  }
  [[nodiscard]] bool usable() const override { return true; }

  [[nodiscard]] DriverTraits open() override;
  [[nodiscard]] std::unique_ptr<Queue> newQueue() override;
  [[nodiscard]] std::unique_ptr<Memory> allocate(uint64_t bytes) override;
  [[nodiscard]] std::unique_ptr<Memory> allocateHost(uint64_t bytes) override;
  [[nodiscard]] std::unique_ptr<Memory> reserve(uint64_t bytes) override;
  [[nodiscard]] std::unique_ptr<Memory> map(Range addresses) override;
  [[nodiscard]] std::unique_ptr<Memory> pin(Range pages) override;

 private:
  const bool mirrored_;
};

}  // namespace sunda::cpu
