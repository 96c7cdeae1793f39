// The back end's lowest layer on each machine that the simulator presents, and under each fault. Tags name the setting.
#include <algorithm>
#include <array>
#include <atomic>
#include <catch2/catch.hpp>
#include <cstring>
#include <numeric>

#include "gpu.h"
#include "hsa/memory.h"
#include "kernel/launch.h"

using namespace sunda;
using namespace sunda::hsa;
using namespace sunda::hsa::test;
using Catch::Contains;

namespace {

/// A page of the process's own, as the Java heap is.
struct alignas(4096) Page {
  std::array<uint64_t, 512> cells{};

  [[nodiscard]] uint64_t address() const { return reinterpret_cast<uint64_t>(this); }
  [[nodiscard]] Range range() const { return {address(), address() + sizeof cells}; }
};

void incrementsInPlace(Gpu& gpu, const Page& page, uint64_t address) {
  gpu.run("increment", page.cells.size(), {address});
  CHECK(std::ranges::count(page.cells, 1) == std::ssize(page.cells));
}

}  // namespace

TEST_CASE("an APU with xnack reaches any page", "[apu]") {
  Gpu gpu;
  CHECK(gpu.agent.isa == "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack+");
  CHECK(gpu.agent.integrated);
  CHECK(gpu.agent.hostAccess == Agent::HostAccess::ByDefault);
  Page page;
  incrementsInPlace(gpu, page, page.address());
}

TEST_CASE("SVM attributes open a page where it is", "[svm]") {
  Gpu gpu;
  CHECK(gpu.agent.hostAccess == Agent::HostAccess::ByAttributes);
  Page page;
  grantAccess(gpu.agent, page.range());
  incrementsInPlace(gpu, page, page.address());
}

TEST_CASE("a locked page has another address", "[shifted]") {
  Gpu gpu;
  CHECK(gpu.agent.hostAccess == Agent::HostAccess::ByLocking);
  Page page;
  auto locked = lock(gpu.agent, page.range());
  REQUIRE(locked);
  CHECK(locked->address != page.address());
  incrementsInPlace(gpu, page, locked->address);

  CHECK_FALSE(lock(gpu.agent, page.range()));
  locked.reset();
  CHECK(lock(gpu.agent, page.range()));
}

TEST_CASE("copies of any length and alignment reach a GPU and come back", "[discrete]") {
  Gpu gpu;
  CHECK_FALSE(gpu.agent.integrated);
  const Words source = gpu.words(10'000);
  std::iota(source.cells.begin(), source.cells.end(), 0x0102030405060708);
  const auto onCard = allocateOnDevice(gpu.agent, source.cells.size_bytes());

  for (const auto& [offset, bytes] : {std::pair{0, 80'000}, {8, 4}, {3, 70'001}, {0, 0}}) {
    const Words back = gpu.words(source.cells.size());
    gpu.channel.copy(Queue::Direction::ToDevice, onCard->address + offset, source.address(), bytes);
    gpu.channel.await();
    gpu.channel.copy(Queue::Direction::ToHost, back.address(), onCard->address + offset, bytes);
    gpu.channel.await();
    CHECK(std::equal(source.memory->host, source.memory->host + bytes, back.memory->host));
  }
  CHECK_FALSE(allocateOnDevice(gpu.agent, gpu.agent.deviceBytes + 4096));
}

TEST_CASE("two agents each run their own copy of a kernel", "[two]") {
  REQUIRE(findAgents().size() == 2);
  for (const size_t number : {0, 1}) {
    Gpu gpu(number);
    CHECK(gpu.agent.integrated == (number == 0));
    Page page;
    incrementsInPlace(gpu, page, lock(gpu.agent, page.range())->address);
  }
}

TEST_CASE("the host keeps ticking while a kernel runs", "[apu]") {
  Gpu gpu;
  const Words flag = gpu.words(1);
  int ticks = 0;
  gpu.channel.dispatch(gpu.executable.kernel("await_flag"), kBlockThreads, std::array{flag.address()});
  gpu.channel.await([&] {
    if (++ticks == 5) std::atomic_ref(flag.cells[0]) = 1;
  });
  CHECK(ticks >= 5);
}

TEST_CASE("a queue error is reported, although the signal never fires", "[queue-error]") {
  Gpu gpu;
  const Words cells = gpu.words(kBlockThreads);
  CHECK_THROWS_WITH(gpu.run("increment", kBlockThreads, {cells.address()}), Contains("ILLEGAL_INSTRUCTION"));
  CHECK_THROWS_AS(gpu.run("increment", kBlockThreads, {cells.address()}), DeviceError);
}

TEST_CASE("a memory fault is reported, and does not abort the process", "[memory-fault]") {
  Gpu gpu;
  const Words cells = gpu.words(kBlockThreads);
  CHECK_THROWS_WITH(gpu.run("increment", kBlockThreads, {cells.address()}), Contains("memory fault at 0xbad000"));
}

// The installed runtime is too old for the next three, so they stand in for what later ones do.

TEST_CASE("an APU without coherent host access is known by its memory properties", "[newer-runtime]") {
  REQUIRE_FALSE(findAgents().front().integrated);
  static const auto real = api().hsa_agent_get_info;
  const_cast<Api&>(api()).hsa_agent_get_info.pointer = [](hsa_agent_t agent, hsa_agent_info_t attribute, void* value) {
    if (static_cast<int>(attribute) != 0xA114) return real(agent, attribute, value);
    constexpr uint32_t kIsApuBit = 1;
    static_cast<uint8_t*>(value)[kIsApuBit / 8] = 1 << kIsApuBit % 8;
    return HSA_STATUS_SUCCESS;
  };
  CHECK(findAgents().front().integrated);
}

TEST_CASE("a copy that fails is reported at once", "[newer-runtime]") {
  Gpu gpu;
  const_cast<Api&>(api()).hsa_amd_memory_async_copy.pointer = [](void*, hsa_agent_t, const void*, hsa_agent_t, size_t,
                                                                 uint32_t, const hsa_signal_t*, hsa_signal_t done) {
    api().hsa_signal_store_screlease(done, -1);
    return HSA_STATUS_SUCCESS;
  };
  const Words cells = gpu.words(2);
  gpu.channel.copy(Queue::Direction::ToDevice, cells.address(), cells.address() + 8, 8);
  CHECK_THROWS_WITH(gpu.channel.await({}, std::chrono::seconds(1)), Contains("a copy to or from the GPU failed"));
}

TEST_CASE("a reset is accepted, so that the runtime does not abort, and ends the GPU's use", "[reset]") {
  Gpu gpu;
  hsa_amd_event_t event{};
  const int hardwareException = 1;
  std::memcpy(&event.event_type, &hardwareException, sizeof hardwareException);
  CHECK(onSystemEvent(&event, nullptr) == HSA_STATUS_SUCCESS);
  const Words cells = gpu.words(kBlockThreads);
  CHECK_THROWS_WITH(gpu.run("increment", kBlockThreads, {cells.address()}), Contains("the GPU was reset"));
}

TEST_CASE("waiting for a hung GPU ends", "[hang]") {
  Gpu gpu;
  const Words cells = gpu.words(kBlockThreads);
  gpu.channel.dispatch(gpu.executable.kernel("increment"), kBlockThreads, std::array{cells.address()});
  CHECK_THROWS_WITH(gpu.channel.await({}, std::chrono::milliseconds(50)), Contains("does not answer"));
}
