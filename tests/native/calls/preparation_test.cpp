#include <catch2/catch.hpp>
#include <deque>

#include "calls/simulation.h"
#include "runtime/dispatch/lessons.h"

namespace sunda::test {
namespace {

TEST_CASE("a process whose devices are of no use loses little, whenever it ends") {
  SimulatedProcess process(GENERATE(2, 16));
  const double jvm = GENERATE(0.3, 15.0, 400.0, 8000.0);
  const double ratio = GENERATE(1.3, 30.0, 300.0);
  const int64_t items = GENERATE(12, kMillion);
  const int sites = GENERATE(1, 6);
  std::deque<Simulation> simulations;
  for (int site = 0; site < sites; site++) {
    const double perItem = jvm / real(items);
    simulations.emplace_back(process, std::vector{cpu(ratio * perItem), {.perItem = ratio * perItem}}).jvmPerItem =
        perItem;
    simulations.back().mayShare = false;
  }
  double worst = 0;
  for (double stock = 0; stock < (jvm < 1 ? 4000 : 20'000);) {
    for (Simulation& simulation : simulations) {
      simulation.run(items);
      // Beyond the budget: each further kernel's first trial.
      const double beyond = (sites - 1) * 2 * kShortestPhase / kMillisecond;
      worst = std::max(worst, process.now / (allowedFor(stock += jvm) + beyond));
    }
  }
  CAPTURE(process.budget.cores, jvm, ratio, items, sites);
  WITH_TRACE(simulations.front());
  CHECK(worst <= 1);
}

TEST_CASE("the allowance of a young process is gone after two seconds") {
  SimulatedProcess process;
  process.wait(GENERATE(2000, 3000, 60'000));
  CHECK(process.budget.available() < 0.046 * process.now * kMillisecond);
}

TEST_CASE("a compilation that takes far longer than expected goes on at the budget's pace") {
  SimulatedProcess process(2);
  Simulation simulation(process, {cpu(1e-6)});
  simulation.devices[0].compilation = 3000;
  simulation.jvmPerItem = 1e-5;
  CHECK(simulation.run(kMillion, 1000) * 1000 < allowedFor(10'000));
  simulation.run(kMillion, 3000);
  CHECK(simulation.run(kMillion, 10) < 1.1);
}

TEST_CASE("a compilation that is known to be long waits for the budget, of this run or a later one") {
  SimulatedDevice device = cpu(1e-6);
  device.compilation = 2000;
  device.knowsCompilation = true;
  SimulatedProcess process(2);
  Simulation simulation(process, {device});
  simulation.jvmPerItem = 1e-5;
  WITH_TRACE(simulation);
  simulation.run(kMillion, 1000);
  CHECK(simulation.linesWith("puts off cpu") == 1);
  CHECK(simulation.devices[0].preparations == 0);
  CHECK(simulation.policy.lesson().value().compileTime == 2000 * kMillisecond);
  simulation.run(kMillion, 3000);
  CHECK(simulation.linesWith("puts off cpu") == 1);
  CHECK(simulation.run(kMillion, 10) < 1.1);
}

TEST_CASE("a process of two seconds on two cores gains by a kernel that compiles quickly") {
  SimulatedDevice device = cpu(1e-6);
  device.compilation = 120;
  device.knowsCompilation = true;
  SimulatedProcess process(2);
  Simulation simulation(process, {device});
  simulation.jvmPerItem = 1e-5;
  WITH_TRACE(simulation);
  CHECK(simulation.run(kMillion, 200) < 0.7 * 10);
}

TEST_CASE("what a run has learnt spares the next") {
  const auto run = [](const Lesson& lesson, const SimulatedDevice& device, int calls) {
    SimulatedProcess process(2);
    process.wait(5000);
    Simulation simulation(process, {device}, lesson);
    simulation.jvmPerItem = 1e-5;
    simulation.run(kMillion, calls);
    return std::pair(simulation.devices[0].preparations, simulation.policy.lesson().value());
  };
  SimulatedDevice device = cpu(1e-6);
  SECTION("a lost trial") { device.perItem = 1e-4; }
  SECTION("a kernel that was declined") { device.declines = true; }
  SECTION("a compilation that the program does not outlast") { device.compilation = 10'000; }
  const auto [preparations, lesson] = run({}, device, 200);
  CHECK(preparations == 1);
  const auto [again, next] = run(lesson, device, 200);
  CHECK(again == 0);
  CHECK(run(next, device, 200).first == 0);
  CHECK(run(next, device, 10'000).first == 1);
  CHECK(Lessons::parse("{\"budget\": [").byPipeline.empty());
}

TEST_CASE("a CPU kernel that has clearly won is used in the next runs' first calls, and then measured again") {
  const auto run = [](Lesson& lesson, int calls) {
    SimulatedProcess process(2);
    SimulatedDevice device = cpu(1e-6);
    if (lesson.hasCpuKernel) device.compilation = 30;
    Simulation simulation(process, {device}, lesson);
    simulation.jvmPerItem = 1e-5;
    simulation.run(kMillion, calls);
    lesson = simulation.policy.lesson().value();
    return simulation.devices[0].items / kMillion;
  };
  Lesson lesson;
  CHECK(run(lesson, 500) > 0);
  const int trusted = lesson.trustedRuns;
  REQUIRE(trusted > 0);
  for (int i = 0; i < trusted; i++) CHECK(run(lesson, 20) >= 12);
  CHECK(run(lesson, 20) == 0);
  // The program ended before the JVM was warm, so the next would prepare the kernel in vain again.
  CHECK_FALSE(lesson.mayWin[1]);
}

TEST_CASE("a short process opens no GPU because its one call starts slowly") {
  SimulatedProcess process;
  Simulation simulation(process, {cpu(0), {}});
  simulation.jvmPerItem = 1e-4;
  simulation.interpreting = 300;
  simulation.run(kMillion);
  CHECK(process.gpusOpened == 0);
}

TEST_CASE("no GPU is opened for items that are too few for its slower threads, unless each can have many") {
  OldProcess process;
  Simulation simulation(process, {{}});
  simulation.jvmPerItem = 10;
  const int64_t items = GENERATE(6, 600);
  simulation.limits.threadsPerItem = GENERATE(1, 64);
  simulation.run(items, 40);
  WITH_TRACE(simulation);
  CHECK(process.gpusOpened == (items > 6 || simulation.limits.threadsPerItem > 1 ? 1 : 0));
}

TEST_CASE("nothing is compiled for items that take the JVM less time than their records would") {
  OldProcess process;
  Simulation simulation(process, {GENERATE(SimulatedDevice{}, cpu(0))});
  simulation.jvmPerItem = GENERATE(1e-6, 1e-5);
  simulation.limits.jvmTimePerItem = kTimeForObjects;
  simulation.run(10 * kMillion, 100);
  WITH_TRACE(simulation);
  CHECK(simulation.devices[0].preparations == (simulation.jvmPerItem > 1e-6 ? 1 : 0));
}

TEST_CASE("what cannot repay a compilation gets none, and is seldom asked about") {
  OldProcess process;
  Simulation simulation(process, {cpu(0), {}});
  SECTION("a million tiny calls") {
    simulation.jvmPerItem = 2e-4;
    simulation.run(10, kMillion);
    CHECK(simulation.asked < 3000);
  }
  SECTION("a first call that is long only because it is the first") {
    simulation.jvmPerItem = 8 / 1e6;
    simulation.interpreting = 75;
    simulation.run(kMillion, 8);
  }
  WITH_TRACE(simulation);
  CHECK(simulation.devices[0].preparations + simulation.devices[1].preparations == 0);
}

TEST_CASE("once one pipeline has gained, the next is compiled while the JIT is still at work on it") {
  SimulatedProcess process;
  std::deque<Simulation> sites;
  for (int site = 0; site < 2; site++) sites.emplace_back(process, std::vector<SimulatedDevice>(1)).jvmPerItem = 4e-3;
  sites[0].run(kMillion);
  const double second = sites[1].run(kMillion);
  WITH_TRACE(sites[1]);
  CHECK(second < (kJitWarmUp + kCompileTime) / kMillisecond - 100);
}

TEST_CASE("of nested streams the outer one is prepared first") {
  OldProcess process;
  Simulation outer(process, {cpu(0)});
  Simulation inner(process, {cpu(0)}, {}, true);
  outer.jvmPerItem = inner.jvmPerItem = 1e-5;
  while (outer.devices[0].preparations == 0) {
    outer.run(kMillion);
    inner.run(kMillion, 16);
  }
  CHECK(inner.devices[0].preparations == 0);
  inner.run(kMillion, 1000);
  CHECK(inner.devices[0].preparations == 1);
}

TEST_CASE("a nested stream's first call is no reason to prepare it, unless that call would fill a device") {
  OldProcess process;
  Simulation inner(process, {{}}, {}, true);
  const int64_t items = GENERATE(700, kMillion);
  inner.jvmPerItem = 20'000 / real(items);
  inner.run(items);
  WITH_TRACE(inner);
  CHECK(inner.devices[0].preparations == (items == kMillion ? 1 : 0));
}

TEST_CASE("the CPU device is a candidate beside the GPUs") {
  SimulatedProcess process;
  SECTION("it shares with them, but never with the JVM's threads") {
    Simulation simulation(process, {cpu(1e-4), {.name = "one", .perItem = 1e-4}, {.name = "two", .perItem = 0.5e-4}});
    simulation.jvmPerItem = 1.5e-4;
    simulation.run(kMillion, 120);
    WITH_TRACE(simulation);
    CHECK(simulation.run(kMillion, 10) < 1.03 * 25);
    for (const auto& [targets, count] : simulation.phases) CHECK((targets & 3) != 3);
  }
  SECTION("no GPU is opened for calls whose bytes alone would take longer") {
    Simulation simulation(process, {cpu(7e-6), {}});
    simulation.jvmPerItem = 7e-6;
    simulation.bytesPerItem = simulation.limits.bytesPerItem = 800;
    simulation.run(kMillion, 1000);
    WITH_TRACE(simulation);
    CHECK(simulation.devices[1].preparations == 0);
    CHECK(simulation.linesWith("opens no GPU: 1000000 items take 7.000 ms now, and would take 12.5") == 1);
  }
  SECTION("it takes the calls of a machine that has none") {
    process.budget.expectsGpu = false;
    Simulation simulation(process, {cpu(1e-6), {.compilation = 10, .declines = true}});
    simulation.jvmPerItem = 1e-5;
    simulation.run(kMillion, 60);
    CHECK(simulation.run(kMillion, 10) < 1.1);
  }
  SECTION("it does not hold up a GPU that is about to be due") {
    process.wait(2000);
    Simulation simulation(process, {cpu(1e-4), {.perItem = 5e-6}});
    simulation.devices[0].compilation = 3000;
    simulation.jvmPerItem = 1e-4;
    simulation.interpreting = 100;
    simulation.run(10'000, 2000);
    WITH_TRACE(simulation);
    CHECK(simulation.run(10'000, 100) < 0.2);
  }
  SECTION("it gets its chance where a GPU gains little on few items") {
    Simulation simulation(process, {cpu(0.5), {.perItem = 4, .threads = 64, .compilation = 800}});
    simulation.jvmPerItem = 14;
    simulation.limits.threadsPerItem = 64;
    simulation.run(64, 15);
    WITH_TRACE(simulation);
    CHECK(simulation.run(64) < 40);
  }
  SECTION("it takes the calls while a GPU is being opened") {
    process.opening = 2000;
    Simulation simulation(process, {cpu(1e-5), {.perItem = 1e-6}});
    simulation.devices[0].compilation = 60;
    simulation.jvmPerItem = 1e-4;
    simulation.run(kMillion, 100);
    WITH_TRACE(simulation);
    CHECK(process.now < 2000);
    simulation.run(kMillion, 200);
    CHECK(simulation.run(kMillion, 10) < 1.1);
  }
  SECTION("it does not wait for a GPU whose trial was abandoned") {
    Simulation simulation(process, {cpu(1), {.perItem = 40, .threads = 1000}});
    simulation.devices[0].compilation = 60;
    simulation.jvmPerItem = 4;
    simulation.run(1000, 6);
    WITH_TRACE(simulation);
    CHECK(simulation.run(1000) < 1100);
  }
  SECTION("a long compilation for it is put off while a GPU is opened, and dropped once that is far ahead") {
    Simulation simulation(process, {cpu(1e-4), {.perItem = 5e-6}});
    simulation.devices[0].compilation = 1000;
    simulation.devices[0].knowsCompilation = true;
    simulation.jvmPerItem = 1e-4;
    simulation.run(kMillion, 300);
    WITH_TRACE(simulation);
    CHECK(simulation.devices[0].preparations == 0);
  }
}

TEST_CASE("a GPU whose first parts of a call make it look slow is not displaced by the CPU device") {
  OldProcess process;
  const int64_t items = 16'000;
  const double jvm = GENERATE(2000.0, 8000.0);
  const double gpu = jvm / GENERATE(40, 100);
  const double compilation = jvm * GENERATE(0.5, 0.9);
  CAPTURE(jvm, gpu, compilation);
  Simulation simulation(
      process, {cpu(jvm / real(items)), {.perItem = gpu / real(items), .threads = items, .compilation = compilation}});
  simulation.jvmPerItem = jvm / real(items);
  simulation.run(items, 4);
  WITH_TRACE(simulation);
  CHECK(simulation.devices[1].items > 2 * items);
  CHECK(simulation.run(items) < 1.1 * gpu);
}

TEST_CASE("of several GPUs") {
  SimulatedProcess process;
  Simulation simulation(process, {{.name = "one", .perItem = 1e-5}, {.name = "two", .perItem = 1e-5}});
  SimulatedDevice& one = simulation.devices[0];
  SimulatedDevice& two = simulation.devices[1];
  simulation.jvmPerItem = 1e-3;
  simulation.mayShare = false;
  const auto takesAll = [&](const SimulatedDevice& device) {
    simulation.run(kMillion, 600);
    const int64_t before = device.items;
    simulation.run(kMillion, 10);
    WITH_TRACE(simulation);
    CHECK(device.items - before >= 9 * kMillion);
  };
  SECTION("a short program opens only the first") {
    simulation.run(kMillion, 8);
    CHECK(one.preparations == 1);
    CHECK(two.preparations == 0);
  }
  SECTION("the faster is chosen") {
    two.perItem = 0.5e-5;
    takesAll(two);
  }
  SECTION("one that declines the kernel leaves it to the other") {
    one.declines = true;
    takesAll(two);
  }
  SECTION("one that fails is tried ever more seldom") {
    one.fails = true;
    takesAll(two);
    CHECK(one.slices < 8);
  }
}

}  // namespace
}  // namespace sunda::test
