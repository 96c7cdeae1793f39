#include "cuda/cuda.h"

#include <array>
#include <catch2/catch.hpp>
#include <cstdlib>
#include <utility>

#include "cuda/stream.h"
#include "driver.h"
#include "kernel/launch.h"
#include "runtime/executor/preemption.h"

namespace sunda::cuda {
namespace {

using Catch::Contains;

struct FreshDriver {
  FreshDriver() {
    std::destroy_at(&mock);
    std::construct_at(&mock);
  }
};

struct Gpu : FreshDriver {
  Context context{std::make_shared<const Api>(), 0};
  QueueResources resources{context, std::async(std::launch::deferred, [] { return std::string(); })};
  const PtxModule& mover = *resources.mover.get();
  Stream stream{resources};

  void launch(const PtxModule& module, uint64_t argument = 0) {
    stream.launch(module, Queue::Entry::Items, kBlockThreads, std::array{argument});
  }

  /// What the driver is told of moves, a launch and moves.
  std::string call(const PtxModule& module, uint64_t argument) {
    stream.move({}, 1);
    launch(module, argument);
    stream.move({}, 1);
    stream.wait({});
    return std::exchange(mock.commands, {});
  }

  void idleFor(uint32_t rounds) {
    for (uint32_t round = 0; round < rounds; round++) context.shrinkIdleStack();
  }
};

TEST_CASE_METHOD(FreshDriver, "a GPU that is too old is not listed, and the others keep their numbers") {
  mock.architectures = {52, 120};
  const auto devices = findDevices({});
  REQUIRE(devices.size() == 1);
  CHECK(devices.front()->name() == "cuda:1");
  mock.architectures = {52};
  CHECK_THROWS_WITH(findDevices({}), Contains("is sm_52, and sm_60 is needed"));
}

TEST_CASE_METHOD(Gpu, "errors that last retire the GPU, and others do not") {
  const auto [status, lasts] =
      GENERATE(table<int, bool>({{226, true}, {700, true}, {810, true}, {911, true}, {2, false}}));
  mock.streamStatus = status;
  CHECK_THROWS_AS(stream.wait({}), DeviceError);
  CHECK(context.retired() == lasts);
}

TEST_CASE_METHOD(Gpu, "the stack of a recursive kernel is given back while that is idle") {
  const PtxModule recursive(context, "", {.main = kItemsEntry, .callStackBytes = 8192});
  const PtxModule plain(context, "", {.main = kItemsEntry});
  idleFor(IdleCounter::kRounds);
  launch(recursive);
  stream.wait({});
  idleFor(IdleCounter::kRounds);
  CHECK(mock.stackBytes == 8192);

  launch(plain);
  stream.wait({});
  idleFor(1);
  CHECK(mock.stackBytes == 1024);
  launch(recursive);
  CHECK(mock.stackBytes == 8192);
  stream.wait({});

  SECTION("unless another library has set the limit since") {
    mock.stackBytes = 16384;
    idleFor(2 * IdleCounter::kRounds);
    CHECK(mock.stackBytes == 16384);
  }
}

TEST_CASE_METHOD(Gpu, "a call's launches are one graph, which later calls change and which goes with its kernel") {
  {
    const PtxModule module(context, "", {.main = kItemsEntry});
    CHECK(call(module, 1) == "new graph;graph;");
    CHECK(call(module, 1) == "graph;");
    CHECK(call(module, 2) == "set;graph;");
    CHECK(call(module, 1) == "set;graph;");
  }
  CHECK(std::exchange(mock.commands, {}) == "destroy graph;");
  const PtxModule recursive(context, "", {.main = kItemsEntry, .callStackBytes = 8192});
  CHECK(call(recursive, 1) == "launch;launch;launch;");
}

TEST_CASE_METHOD(Gpu, "a copy keeps its place among launches that are held back") {
  const PtxModule module(context, "", {.main = kItemsEntry});
  stream.move({}, 1);
  stream.copy(Queue::Direction::ToDevice, 0, 0, 8);
  launch(module);
  stream.move({}, 1);
  CHECK(mock.commands == "launch;copy;");
  stream.start();
  CHECK(mock.commands == "launch;copy;new graph;graph;");
  stream.wait({});
}

TEST_CASE("items leave before a display's watchdog can fire") {
  GcLock gcLock;
  const GcLock::Held held(gcLock);
  const std::chrono::milliseconds running(1500);
  CHECK(Preemption(held, 0, true).stopFor({}, running) == Control::kLeaveNow);
  CHECK(Preemption(held, 0, false).stopFor({}, running) == Control::kTakeNoMore);
}

TEST_CASE("a kernel is told to stop although its launch blocks") {
  setenv("CUDA_LAUNCH_BLOCKING", "1", 1);  // NOLINT(concurrency-mt-unsafe)
  Gpu gpu;
  unsetenv("CUDA_LAUNCH_BLOCKING");  // NOLINT(concurrency-mt-unsafe)
  mock.launchesBlock = true;
  const PtxModule module(gpu.context, "", {.main = kItemsEntry});
  gpu.stream.copy(Queue::Direction::ToDevice, 0, 0, 8);
  gpu.launch(module);
  gpu.stream.copy(Queue::Direction::ToHost, 0, 0, 8);
  gpu.stream.wait([&] { gpu.stream.raise(0, Control::kLeaveNow); });
  CHECK(mock.commands == "copy;stopped launch;copy;");
}

}  // namespace
}  // namespace sunda::cuda
