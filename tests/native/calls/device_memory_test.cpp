#include "runtime/transfer/device_memory.h"

#include <catch2/catch.hpp>
#include <list>
#include <stdexcept>
#include <tuple>
#include <utility>

namespace sunda::test {
namespace {

class EndlessDriver final : public Driver {
 public:
  [[nodiscard]] std::string name() const override { return "endless"; }
  [[nodiscard]] std::string description() const override { return name(); }
  [[nodiscard]] Capabilities capabilities() const override { return {}; }
  [[nodiscard]] bool usable() const override { return true; }
  [[nodiscard]] DriverTraits open() override { return {}; }
  [[nodiscard]] Loader compile(const ir::Program&, const Device::Dump&) override { return nullptr; }
  [[nodiscard]] std::unique_ptr<Queue> newQueue() override { return nullptr; }
  [[nodiscard]] std::unique_ptr<Memory> allocateHost(uint64_t) override { return nullptr; }
  [[nodiscard]] std::unique_ptr<Memory> allocate(uint64_t) override {
    if (const auto action = std::exchange(duringNext, nullptr)) action();
    return isFull ? nullptr : std::make_unique<Memory>(0, nullptr);
  }

  [[nodiscard]] std::unique_ptr<Memory> reserve(uint64_t bytes) override { return allocate(bytes); }
  [[nodiscard]] std::unique_ptr<Memory> map(Range addresses) override { return allocate(addresses.size()); }

  std::function<void()> duringNext;
  bool isFull = false;
};

TEST_CASE("device memory stays within its bound") {
  EndlessDriver driver;
  const DriverTraits traits{.memoryBytes = 1000};
  DeviceMemory memory(driver, traits, [] { return false; });
  SECTION("while the driver is still at another caller's request") {
    driver.duringNext = [&] { CHECK_THROWS_AS(memory.allocate(600), OutOfDeviceMemory); };
    CHECK(memory.allocate(600));
  }
  SECTION("and loses nothing to a request that is refused") {
    driver.isFull = true;
    CHECK_THROWS_AS(memory.allocate(600), OutOfDeviceMemory);
    driver.isFull = false;
  }
  SECTION("or fails") {
    driver.duringNext = [] { throw DeviceError("lost"); };
    CHECK_THROWS_WITH(memory.allocate(600), "lost");
  }
  CHECK(memory.allocate(1000));
  CHECK_THROWS_AS(memory.allocate(1001), OutOfDeviceMemory);
}

TEST_CASE("the mirrors of many callers, whose arrays wander through the heap, hold a small share of the device") {
  constexpr uint64_t kGranule = 2 << 20;
  constexpr Range kHeap{0, uint64_t{1} << 30};
  EndlessDriver driver;
  DriverTraits traits{.memoryBytes = 64 * kHeap.size()};
  traits.mapGranule = kGranule;
  DeviceMemory memory(driver, traits, [] { return false; });
  std::list<MirrorSpace> mirrors;
  for (int caller = 0; caller < 16; caller++) mirrors.emplace_back(memory, kHeap);
  for (uint64_t at = kGranule; at < kHeap.end; at += kGranule) {
    for (MirrorSpace& mirror : mirrors) std::ignore = mirror.back({{0, 64}, {at, at + 64}}, false, true);
    REQUIRE_NOTHROW(memory.allocate(traits.memoryBytes - 3 * kHeap.size()));
  }
}

}  // namespace
}  // namespace sunda::test
