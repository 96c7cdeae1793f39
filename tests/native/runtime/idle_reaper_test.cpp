// What a device keeps between slices, and for how long.
#include <catch2/catch.hpp>

#include "runtime/rig.h"

#include "runtime/executor/driver_device.h"

namespace sunda::test {
namespace {

constexpr int kFew = 1000;
constexpr int kMany = 4 << 20;

/// Returns the array to whose elements the kernel adds one.
Reference loadCounter(Rig& rig) {
  const Reference array = rig.heap.array(Type::Int, kMany);
  rig.root(array, arrayNode(kUpdateInts, {ownWindow()}));
  rig.load([](Item& item) { item.element<int>(item.argument(0), item.index)++; });
  return array;
}

TEST_CASE("a device that has long been idle holds nothing, and then works as before") {
  const Setting setting = GENERATE(Setting::InPlace, Setting::Mirrored, Setting::Gpu, Setting::BareGpu);
  Rig rig(setting);
  const Reference array = loadCounter(rig);
  const TestDriver& driver = *rig.driver;
  const auto held = [&] { return driver.deviceBytes + driver.hostBytes + driver.pinnedBytes; };
  for (int call = 0; call < 3; call++) rig.call(0, kMany);
  REQUIRE((driver.pinnedBytes > 0) == (setting == Setting::Mirrored || setting == Setting::Gpu));
  rig.reapIdle();
  CHECK(held() > 0);

  for (uint32_t round = 0; round < IdleCounter::kRounds; round++) rig.reapIdle();
  CHECK(held() == 0);
  rig.call(0, kMany);
  CHECK(std::ranges::count(rig.heap.elements<int>(array), 4) == kMany);
}

TEST_CASE("memory that calls keep needing stays, and what one large call left goes") {
  constexpr uint64_t kDeviceBytes = 256 << 20;
  Rig rig(GENERATE(Setting::Gpu, Setting::BareGpu), true, kDeviceBytes);
  loadCounter(rig);
  const TestDriver& driver = *rig.driver;
  const auto fewItemsForLong = [&] {
    for (uint32_t round = 0; round <= IdleCounter::kRounds; round++) {
      rig.call(0, kFew);
      rig.reapIdle();
    }
    rig.call(0, kFew);
  };
  rig.call(0, kFew);
  const uint64_t onDevice = driver.deviceBytes;
  const uint64_t onHost = driver.hostBytes;
  const int allocations = driver.allocations;
  fewItemsForLong();
  CHECK(driver.allocations == allocations);

  rig.call(0, kMany);
  REQUIRE(driver.deviceBytes > 4 * kMany);
  fewItemsForLong();
  CHECK(driver.deviceBytes <= onDevice + kDeviceBytes / 64 + (4 << 20));
  CHECK(driver.hostBytes <= onHost + (4 << 20));
}

TEST_CASE("nothing is taken from a slice that is under way") {
  Rig rig(Setting::Gpu);
  const Reference array = rig.heap.array(Type::Int, 1 << 20);
  rig.root(array, arrayNode(kUpdateInts));
  uint64_t pinned = 0;
  rig.load([&](Item& item) {
    for (uint32_t round = 0; round <= 2 * IdleCounter::kRounds; round++) rig.reapIdle();
    pinned = rig.driver->pinnedBytes;
    item.element<int>(item.argument(0), 0)++;
  });
  for (int call = 0; call < 3; call++) rig.call(0, 1);
  CHECK(pinned > 0);
  CHECK(rig.heap.elements<int>(array)[0] == 3);
}

TEST_CASE("an idle reaper that makes its rounds beside calls changes no result") {
  Rig rig(Setting::Gpu);
  const Reference array = loadCounter(rig);
  constexpr int kItems = 100'000;
  constexpr int kCalls = 20;
  std::atomic<bool> wasEmptied = false;
  const IdleReaper reaper(
      [&] {
        for (uint32_t round = 0; round <= IdleCounter::kRounds; round++) rig.reapIdle();
        wasEmptied = true;
        wasEmptied.notify_one();
      },
      std::chrono::milliseconds(1));
  for (int call = 0; call < kCalls; call++) {
    wasEmptied = false;
    rig.call(0, kItems);
    wasEmptied.wait(false);
  }
  CHECK(std::ranges::count(rig.heap.elements<int>(array), kCalls) == kItems);
}

TEST_CASE("a device has an idle reaper from when it is opened") {
  const FakeHeap heap;
  auto owned = std::make_unique<TestDriver>(Setting::Gpu, uint64_t{1} << 30, heap);
  TestDriver& driver = *owned;
  const auto device = makeDevice(std::move(owned), heap.range());
  const auto program = std::make_shared<ir::Program>();
  program->info.layout = heap.layout;
  const auto kernel = device->load(program, {});
  CHECK(driver.tidied.try_acquire_for(60 * IdleReaper::kPause));
}

TEST_CASE("kernels with and without an arena use the same memory of a mirror") {
  Rig rig(Setting::Gpu);
  const Reference array = loadCounter(rig);
  rig.call(0, kMany / 2);
  const uint64_t sliding = rig.driver->deviceBytes;
  rig.info.usesArena = true;
  rig.load([](Item& item) { item.element<int>(item.argument(0), item.index)++; });
  rig.call(0, kMany / 2);
  CHECK(rig.driver->deviceBytes < sliding + kMany);
  CHECK(std::ranges::count(rig.heap.elements<int>(array), 2) == kMany / 2);
}

TEST_CASE("a caller who finds the first mirror taken maps what it needs, and leaves the first to later calls") {
  constexpr uint32_t kGapBytes = 12 << 20;
  Rig rig(Setting::Gpu);
  const Reference near = rig.heap.array(Type::Int, 2);
  rig.heap.object(kGapBytes);
  rig.root(near, arrayNode(kUpdateInts, {ownWindow()}));
  rig.root(rig.heap.array(Type::Int, 2), arrayNode({.type = Type::Int, .read = true}));
  const TestDriver& driver = *rig.driver;
  uint64_t alone = 0;
  rig.load([&](Item& item) {
    if (item.index == 0) return;
    alone = driver.deviceBytes;
    std::jthread([&] { rig.call(0, 1); }).join();
  });
  rig.call(1, 2);
  CHECK(alone > kGapBytes);
  CHECK(driver.deviceBytes > alone);
  CHECK(driver.deviceBytes < alone + kGapBytes / 4);

  const int allocations = driver.allocations;
  for (uint32_t round = 0; round <= IdleCounter::kRounds; round++) {
    rig.call(0, 1);
    rig.reapIdle();
  }
  CHECK(driver.deviceBytes == alone);
  CHECK(driver.allocations == allocations);
}

TEST_CASE("an arena is no larger than its kernel can fill") {
  const auto deviceBytesFor = [](std::optional<uint64_t> most) {
    Rig rig(Setting::Gpu);
    rig.info.usesArena = true;
    rig.info.mostArenaBytes = most;
    loadCounter(rig);
    SliceRequest request = rig.request(0, kFew);
    request.arenaBytes = 4096;
    request.recordLimit = 1;
    REQUIRE(rig.slice(request).end == kFew);
    return rig.driver->deviceBytes.load();
  };
  CHECK(10 * deviceBytesFor(48) < deviceBytesFor(std::nullopt));
}

}  // namespace
}  // namespace sunda::test
