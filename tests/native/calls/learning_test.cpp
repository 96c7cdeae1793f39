#include <catch2/catch.hpp>

#include "calls/bench.h"

namespace sunda::test {
namespace {

using Catch::Contains;
using ExitTaken = std::optional<uint32_t>;

constexpr int64_t kItems = 20'000;

TEST_CASE("a first call learns its way past uninitialised classes") {
  Bench bench;
  bench.device.canDrop = GENERATE(false, true);
  const int64_t firstToExit = GENERATE(0, 9000);
  uint32_t initialised = 0;
  uint32_t resumed = 0;
  bench.compiler = [&](KernelInfo& info, const Profile&) {
    if (initialised < 3) Bench::addExit(info, Reason::Uninitialised, initialised);
  };
  bench.device.exitOf = [&](const KernelInfo& info, const SliceRequest&, int64_t item) -> ExitTaken {
    if (info.exits.empty() || item < firstToExit) return std::nullopt;
    resumed = info.exits[0].cause.bci + 1;
    return 0;
  };
  bench.afterSlice = [&] { initialised = resumed; };
  bench.call(kItems);
  CHECK(bench.site().compilations == 4);
  CHECK(bench.site().finishedOnDevice > kItems * 99 / 100);
  CHECK(bench.site().finishedOnDevice + bench.site().resumed == kItems);
}

TEST_CASE("receivers are learnt, up to a limit") {
  Bench bench;
  std::vector<Class> classes(GENERATE(1, 100));
  size_t known = 0;
  bench.compiler = [&](KernelInfo& info, const Profile& profile) {
    Bench::addExit(info, Reason::Receiver, 0);
    known = profile.classes.empty() ? 0 : profile.classes.begin()->second.size();
  };
  bench.device.exitOf = [&](auto&&...) -> ExitTaken {
    if (known == classes.size()) return std::nullopt;
    bench.jvm.met = {{0, &classes[known]}};
    return 0;
  };
  bench.call(kItems);
  if (classes.size() == 1) {
    CHECK(bench.site().compilations == 2);
    CHECK(bench.site().resumed == 8);
  } else {
    CHECK(bench.site().compilations == 5);
    CHECK_THAT(bench.declined(), Contains("Main.java:0 (receiver)"));
  }
}

TEST_CASE("a rare exit is no reason to compile") {
  Bench bench;
  bench.compiler = [](KernelInfo& info, const Profile&) { Bench::addExit(info, Reason::Uninitialised, 0); };
  bench.device.exitOf = [](auto&&, auto&&, int64_t item) { return item == 13'579 ? ExitTaken(0) : std::nullopt; };
  for (int i = 0; i < 5; i++) bench.call(kItems);
  CHECK(bench.site().compilations == 1);
  CHECK(bench.site().exits.begin()->second == 5);
}

TEST_CASE("the arena grows while items often exhaust it") {
  Bench bench;
  bench.device.canDrop = GENERATE(false, true);
  bench.compiler = [](KernelInfo& info, const Profile&) {
    info.usesArena = true;
    Bench::addExit(info, Reason::Arena, 0);
  };
  uint64_t arenaBytes = 0;
  bench.device.exitOf = [&](auto&&, const SliceRequest& request, int64_t) {
    arenaBytes = request.arenaBytes;
    return arenaBytes < 50'000 ? ExitTaken(0) : std::nullopt;
  };
  bench.call(kItems);
  CHECK(arenaBytes == 65'536);
  CHECK(bench.site().compilations == 1);
  CHECK(bench.site().resumed == (bench.device.canDrop ? 0 : 16));
}

TEST_CASE("exits give a site back only if the device gains nothing") {
  Bench bench;
  bench.device.exitOf = [](auto&&...) { return 0; };
  SECTION("a loop before the exit is a gain") {
    bench.compiler = [](KernelInfo& info, const Profile&) {
      info.hasLoops = true;
      Bench::addExit(info, Reason::Native, 7);
    };
    bench.call(kItems);
    CHECK(bench.site().resumed == kItems);
    CHECK(bench.declined().empty());
  }
  SECTION("unless the item starts again") {
    bench.compiler = [](KernelInfo& info, const Profile&) {
      info.hasLoops = true;
      Bench::addExit(info, Reason::Bounds, 7);
      info.states[0].frames.clear();
    };
    for (int i = 0; i < 100; i++) bench.call(kItems);
    CHECK(bench.site().resumed <= 5 * kItems);
    CHECK(bench.site().resumed + bench.site().onJvm == 100 * kItems);
    CHECK_THAT(bench.declined(), Contains("Main.java:7 (bounds): Main.run does something"));
  }
  SECTION("a certain exit is not even run") {
    bench.compiler = [](KernelInfo& info, const Profile&) {
      Bench::addExit(info, Reason::Native, 7);
      info.certainExit = 0;
    };
    for (int i = 0; i < 9; i++) bench.call(10);
    CHECK(bench.site().onJvm == 90);
    CHECK(bench.site().compilations == 1);
    CHECK_THAT(bench.declined(), Contains("every item would exit at Main.java:7"));
  }
}

TEST_CASE("steady arguments are compiled in") {
  Bench bench;
  uint64_t value = 0;
  const auto call = [&](uint64_t next) {
    bench.jvm.setField(value = next);
    bench.call(10);
  };
  bench.compiler = [&](KernelInfo& info, const Profile& profile) {
    const bool isFixed = profile.constants.contains("work.side");
    info.arguments.push_back({.source = Argument::Source::Field,
                              .type = Type::Int,
                              .offset = FakeJvm::kField,
                              .expect = isFixed ? Argument::Expect::Equal : Argument::Expect::Anything,
                              .expectedValue = value,
                              .path = "work.side",
                              .worthFixing = !isFixed});
  };
  bench.device.kernelTime = 5ms;
  SECTION("at the third call, and the general kernel stays") {
    for (const uint64_t next : {7, 7, 7, 7, 8, 7}) call(next);
    CHECK(bench.site().compilations == 2);
    CHECK(bench.pipeline.versions().list()->front()->profile.constants.contains("work.side"));
  }
  SECTION("only so often") {
    for (uint64_t i = 0; i < 100; i++) call(i / 5);
    CHECK(bench.site().compilations == 4);
    CHECK(bench.site().finishedOnDevice == 1000);
  }
  SECTION("not if they change") {
    for (uint64_t i = 0; i < 20; i++) call(i % 2);
    CHECK(bench.site().compilations == 1);
  }
  SECTION("not if the kernel takes no time") {
    bench.device.kernelTime = 10us;
    for (int i = 0; i < 20; i++) call(7);
    CHECK(bench.site().compilations == 1);
  }
}

}  // namespace
}  // namespace sunda::test
