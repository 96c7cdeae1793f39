#include <catch2/catch.hpp>
#include <thread>

#include "calls/bench.h"

namespace sunda::test {
namespace {

using Catch::Contains;

void expectClass(KernelInfo& info, const Class& type) {
  info.arguments[0].expect = Argument::Expect::OfClass;
  info.arguments[0].expectedClass = &type;
  info.classes.push_back(&type);
}

TEST_CASE("a kernel is compiled once, for all calls and threads") {
  Bench bench;
  bench.compiler = [](auto&&...) { std::this_thread::sleep_for(20ms); };
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < 4; i++) threads.emplace_back([&] { bench.call(1000); });
  }
  bench.call(77);
  CHECK(bench.site().compilations == 1);
  CHECK(bench.site().calls == 5);
  CHECK(bench.site().finishedOnDevice == 4077);
}

TEST_CASE("kernels are keyed by what their arguments expect") {
  Bench bench;
  std::vector<Class> classes(40);
  for (size_t i = 0; i < classes.size(); i++) classes[i].classWord = i + 1;
  const Class* present = nullptr;
  const auto use = [&](size_t number) { bench.jvm.setClass(*(present = &classes[number])); };
  bench.compiler = [&](KernelInfo& info, const Profile&) { expectClass(info, *present); };

  SECTION("each is found again") {
    for (const size_t number : {0, 1, 0, 1}) {
      use(number);
      bench.call(10);
    }
    CHECK(bench.site().compilations == 2);
    CHECK(bench.site().finishedOnDevice == 40);
  }
  SECTION("a change in mid-call gets another") {
    use(0);
    bench.device.longestSlice = 60;
    bench.afterSlice = [&] { use(1); };
    bench.call(100);
    CHECK(bench.site().compilations == 2);
    CHECK(bench.site().finishedOnDevice == 100);
  }
  SECTION("there are only so many") {
    for (size_t number = 0; number < classes.size(); number++) {
      use(number);
      bench.call(10);
    }
    CHECK(bench.site().compilations == 24);
    CHECK(bench.site().onJvm == 160);
    CHECK_THAT(bench.declined(), Contains("24 kernels"));
  }
  SECTION("one whose class is gone is dropped") {
    use(0);
    bench.call(10);
    bench.jvm.unloaded.insert(present);
    classes[1].classWord = classes[0].classWord;
    use(1);
    bench.call(10);
    CHECK(bench.site().compilations == 2);
    CHECK(bench.pipeline.versions().list()->size() == 1);
  }
}

TEST_CASE("arguments are read anew for each slice") {
  Bench bench;
  bench.compiler = [](KernelInfo& info, const Profile&) {
    info.arguments.push_back(
        {.source = Argument::Source::Field, .type = Type::Int, .offset = FakeJvm::kField, .isVolatile = true});
  };
  std::vector<int64_t> seen;
  bench.device.longestSlice = 5;
  bench.device.beforeSlice = [&](const SliceRequest& request) {
    seen.push_back(static_cast<int64_t>(request.arguments[1]));
  };
  bench.afterSlice = [&] { bench.jvm.setField(static_cast<uint32_t>(-3)); };
  bench.call(10);
  CHECK(seen == std::vector<int64_t>{0, -3});
}

TEST_CASE("what a device cannot do goes to the JVM, and every item is counted once") {
  Bench bench;
  SECTION("a declined kernel is not tried again") {
    int tries = 0;
    bench.compiler = [&](auto&&...) {
      tries++;
      throw Declined("Main.run uses jsr");
    };
    for (int i = 0; i < 20; i++) bench.call(10);
    CHECK(tries == 1);
    CHECK(bench.site().onJvm == 200);
    CHECK(bench.trace == std::vector<std::string>{"sum: stays on the JVM: Main.run uses jsr"});
  }
  SECTION("an error in mid-call costs that call's rest") {
    bench.device.longestSlice = 40;
    bench.device.beforeSlice = [&](const SliceRequest& request) {
      if (request.first == 80) throw DeviceError("out of memory");
    };
    bench.call(100);
    CHECK(bench.site().finishedOnDevice == 80);
    CHECK(bench.site().onJvm == 20);
    CHECK(bench.declined() == "out of memory");
    bench.call(50);
    CHECK(bench.site().finishedOnDevice == 130);
    CHECK(bench.declined().empty());
  }
  SECTION("a heap in doubt is the caller's to know") {
    bench.device.beforeSlice = [](const SliceRequest&) { throw DeviceError("fault", true); };
    CHECK_THROWS_AS(bench.call(10), DeviceError);
  }
  SECTION("dropped slices are tried again, but not for ever") {
    std::vector<uint32_t> drops;
    bench.device.beforeSlice = [&](const SliceRequest& request) { drops.push_back(request.drops); };
    bench.device.slicesToDrop = 2;
    bench.call(10);
    CHECK(drops == std::vector<uint32_t>{0, 1, 2});
    bench.device.slicesToDrop = 1000;
    bench.call(7);
    CHECK(bench.site().finishedOnDevice == 10);
    CHECK(bench.site().onJvm == 7);
  }
}

TEST_CASE("a kernel that is of no use ends the adaptive policy's interest") {
  const bool isAuto = GENERATE(false, true);
  Bench bench(Options::Policy::Adaptive, isAuto);
  bench.compiler = [](KernelInfo& info, const Profile&) {
    Bench::addExit(info, Reason::Native, 7);
    info.certainExit = 0;
  };
  CHECK(bench.pipeline.plan(1000, false) == 0);
  bench.pipeline.prepare(bench.jvm, bench.jvm.work(), isAuto ? 2 : 1);
  CHECK(bench.listings == (isAuto ? 0 : 1));
  if (isAuto) bench.pipeline.prepare(bench.jvm, bench.jvm.work(), 1);
  CHECK(bench.pipeline.plan(1000, false) > 1000);
  CHECK_THAT(bench.declined(), Contains("Main.java:7"));
}

TEST_CASE("what was translated to find out whether a GPU is worth opening becomes its kernel") {
  FakeDevice gpu;
  gpu.canDrop = true;
  Bench bench(Options::Policy::Adaptive, true);
  bench.listed = {&gpu};
  int translations = 0;
  bench.compiler = [&](KernelInfo&, const Profile&) { translations++; };
  bench.pipeline.prepare(bench.jvm, bench.jvm.work(), 2);
  CHECK(bench.pipeline.versions().list()->size() == 1);
  CHECK(translations == 1);
}

TEST_CASE("a trial whose kernel passes its limit goes back to the JVM") {
  Bench bench(Options::Policy::Adaptive);
  bench.age = 100s;
  bench.pipeline.ranStock(1000, true, 300ms);
  bench.pipeline.prepare(bench.jvm, bench.jvm.work(), 1);
  CallScheduler scheduler(*bench.pipeline.policy(), 1000, true);
  const Partition trial = scheduler.advise(0, 1000).partitions.at(0);
  REQUIRE(trial.target == 1);
  int slices = 0;
  bench.device.kernelTime = 4s;
  bench.device.slicesToDrop = 100;
  bench.device.beforeSlice = [&](const SliceRequest& request) {
    CHECK(request.kernelLimit <= 600ms);
    slices++;
  };
  Call call(bench.pipeline, 2, {.scheduler = &scheduler, .target = 1});
  for (int offers = 0; offers < 2; offers++) CHECK_FALSE(call.step(bench.jvm, bench.jvm.work(), {.end = trial.items}));
  CHECK(slices == 1);
  CHECK(scheduler.advise(0, 1000).partitions.at(0).target == kJvm);
}

TEST_CASE("the adaptive policy waits for a better kernel instead of cutting every slice") {
  Bench bench(Options::Policy::Adaptive);
  bench.age = 100s;
  bench.device.canDrop = true;
  bench.compiler = [](KernelInfo& info, const Profile&) { Bench::addExit(info, Reason::Uninitialised, 1); };
  bench.device.exitOf = [](auto&&...) { return 0; };
  bench.pipeline.ranStock(100'000, true, 300ms);
  bench.pipeline.prepare(bench.jvm, bench.jvm.work(), 1);
  CallScheduler scheduler(*bench.pipeline.policy(), 100'000, true);
  const int64_t end = scheduler.advise(0, 100'000).partitions.at(0).items;
  Call call(bench.pipeline, 2, {.scheduler = &scheduler, .target = 1});
  const int64_t done = call.step(bench.jvm, bench.jvm.work(), {.end = end}).value().end;
  CHECK(done < 100);
  CHECK_FALSE(call.step(bench.jvm, bench.jvm.work(), {.first = done, .end = end}));
  CHECK(scheduler.advise(done, 100'000 - done).partitions.at(0).target == kJvm);
}

TEST_CASE("the adaptive policy does not try a kernel again whose items exit where a better one's would not") {
  Bench bench(Options::Policy::Adaptive);
  bench.age = 100s;
  bench.compiler = [](KernelInfo& info, const Profile&) { Bench::addExit(info, Reason::LoopTest, 1); };
  bench.device.exitOf = [](auto&&...) { return 0; };
  bench.pipeline.ranStock(1000, true, 300ms);
  bench.pipeline.prepare(bench.jvm, bench.jvm.work(), 1);
  CallScheduler scheduler(*bench.pipeline.policy(), 1000, true);
  const int64_t end = scheduler.advise(0, 1000).partitions.at(0).items;
  Call call(bench.pipeline, 2, {.scheduler = &scheduler, .target = 1});
  REQUIRE(call.step(bench.jvm, bench.jvm.work(), {.end = end}));
  CHECK_FALSE(bench.pipeline.policy()->hasDevice());
}

TEST_CASE("the compiler is told whether a pipeline's calls differ in size") {
  Bench bench(Options::Policy::Adaptive);
  const int64_t second = GENERATE(1100, 2000);
  std::optional<bool> differ;
  bench.compiler = [&](KernelInfo&, const Profile& profile) { differ = profile.callsDiffer; };
  for (const int64_t items : {int64_t{1000}, second}) std::ignore = bench.pipeline.plan(items, false);
  bench.pipeline.prepare(bench.jvm, bench.jvm.work(), 1);
  CHECK(differ == (second == 2000));
}

TEST_CASE("a call that fits no kernel leaves the others to the calls that they fit") {
  Bench bench(Options::Policy::Adaptive);
  bench.age = 100s;
  const Class usual{.classWord = 1};
  const Class rare{.classWord = 2};
  bench.compiler = [&](KernelInfo& info, const Profile&) { expectClass(info, usual); };
  bench.jvm.setClass(usual);
  bench.pipeline.ranStock(1000, true, 300ms);
  bench.pipeline.prepare(bench.jvm, bench.jvm.work(), 1);
  for (const Class* present : {&rare, &usual}) {
    bench.jvm.setClass(*present);
    CallScheduler scheduler(*bench.pipeline.policy(), 1000, false);
    const Partition first = scheduler.advise(0, 1000).partitions.at(0);
    REQUIRE(first.target == 1);
    Call call(bench.pipeline, 2, {.scheduler = &scheduler, .target = 1});
    CHECK(call.step(bench.jvm, bench.jvm.work(), {.end = first.items}).has_value() == (present == &usual));
    scheduler.finish(0);
  }
}

TEST_CASE("the first kernel for a long call has its steady arguments compiled in, and a later one has not") {
  Bench bench;
  bench.compiler = [](KernelInfo& info, const Profile& profile) {
    info.arguments.push_back({.path = "work.side", .worthFixing = profile.constants.empty()});
  };
  KernelVersions& versions = bench.pipeline.versions();
  for (const size_t fixed : {1, 0}) {
    versions.compile(bench.jvm, bench.jvm.work(), bench.device, *versions.list(), nullptr, true);
    CHECK(versions.list()->front()->profile.constants.size() == fixed);
  }
}

TEST_CASE("one device's kernel does not stand in for another's that is asked for meanwhile") {
  Bench bench;
  FakeDevice other;
  KernelVersions& versions = bench.pipeline.versions();
  for (Device* device : {&bench.device, &other, &other})
    versions.compile(bench.jvm, bench.jvm.work(), *device, {}, nullptr);
  CHECK(versions.list()->size() == 2);
}

TEST_CASE("a tally joins skipped ranges and counts an unwound item once") {
  KernelInfo info;
  Bench::addExit(info, Reason::Stack, 1);
  Bench::addExit(info, Reason::Unwind, 2);
  const uint64_t skipped = RecordHeader::kSkipped | uint64_t{1} << 32;
  const uint64_t arena = RecordHeader::kArena | uint64_t{2} << 32;
  const ExitCounts counts(
      info, std::vector<uint64_t>{skipped, 20, 5, 0, 3, skipped, 10, 10, 1, 3, arena, 4, 0, 0, skipped, 30, 1});
  CHECK(counts.exitedItems == 1);
  CHECK(counts.skippedItems == 16);
  CHECK(counts.skipped == std::vector<std::pair<int64_t, int64_t>>{{10, 25}, {30, 31}});
}

}  // namespace
}  // namespace sunda::test
