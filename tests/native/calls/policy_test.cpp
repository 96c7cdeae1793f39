#include <fmt/format.h>

#include <array>
#include <catch2/catch.hpp>
#include <deque>
#include <span>

#include "calls/simulation.h"
#include "runtime/dispatch/lessons.h"

namespace sunda::test {
namespace {

constexpr int64_t kMillion = 1'000'000;

#define WITH_TRACE(simulation) \
  INFO(fmt::format(            \
      "{}", fmt::join(std::span((simulation).trace).first(std::min<size_t>((simulation).trace.size(), 30)), "\n")))

SimulatedDevice cpu(double perItem) { return {.name = "cpu", .onHost = true, .perItem = perItem, .firstRun = 1}; }

/// What the project promises of a whole process.
double allowedFor(double stock) { return 1.05 * stock + 100; }

/// One that has run for long enough to afford a GPU.
struct OldProcess : SimulatedProcess {
  OldProcess() { wait(10'000); }
};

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

TEST_CASE("calls settle on the faster target") {
  const double jvm = GENERATE(0.5, 10.0, 300.0, 5000.0);
  const double ratio = GENERATE(0.0025, 0.2, 0.7, 1.5, 2.4, 30.0);
  OldProcess process;
  Simulation simulation(process, {{.perItem = ratio * jvm / 1e6}});
  simulation.noise = GENERATE(0.0, 0.05);
  simulation.lightFraction = GENERATE(0.0, 0.2);
  simulation.mayShare = GENERATE(false, true);
  simulation.jvmPerItem = jvm / 1e6;
  CAPTURE(jvm, ratio, simulation.noise, simulation.lightFraction, simulation.mayShare);
  const double best = std::min(jvm, 0.03 + ratio * jvm) * (1 + simulation.noise);

  simulation.run(kMillion, std::max(6, static_cast<int>(2000 / jvm)));
  const double mean = simulation.run(kMillion, jvm > 1000 ? 20 : 100);
  WITH_TRACE(simulation);
  CHECK(mean < 1.05 * best);
  CHECK(simulation.devices[0].preparations == 1);
}

/// The heaviest site of a job, as an H200 with 16 cores ran it. Times are for one call.
struct Recorded {
  const char* job;
  double start;
  int64_t items;
  int calls;  ///< In each of its two runs.
  double jvm;
  double onCpu;
  double onGpu;
  double residentBytes;
  double movedBytes;
};

TEST_CASE("the library suite's second runs are near the best target, and a second process gains sooner") {
  const Recorded job = GENERATE(Recorded{"SmileTsne", 2000, 5000, 250, 13.5, 13, 1.1, 400e6, 200e6},
                                Recorded{"SmileKMeans", 2900, 200'000, 25, 154, 1180, 30, 102e6, 1e6},
                                Recorded{"SmileDbscan", 300, 20'000, 20'000, 0.3, 0.55, 0.1, 11e6, 2e4},
                                Recorded{"SmileLogit", 5200, 500, 32, 64, 140, 20, 395e6, 4e6},
                                Recorded{"SmileIsolation", 1500, 800'000, 1, 4400, 3000, 100, 186e6, 6e6});
  const double items = real(job.items);
  Lessons lessons;
  std::vector<double> totals;
  for (int start = 0; start < 2; start++) {
    SimulatedProcess process;
    process.budget.balance = lessons.budget;
    process.wait(job.start);
    // A GPU takes as long for a few heavy items as for all.
    const SimulatedDevice gpu{
        .perItem = job.onGpu / items, .threads = std::min<int64_t>(job.items, 20'000), .firstRun = 30};
    Simulation simulation(process, {cpu(job.onCpu / items), gpu}, lessons.byPipeline[job.job]);
    simulation.jvmPerItem = job.jvm / items;
    simulation.interpreting = 100;
    simulation.noise = 0.05;
    simulation.residentBytesPerItem = job.residentBytes / items;
    simulation.bytesPerItem = job.movedBytes / items;
    simulation.run(job.items, job.calls);
    const double second = simulation.run(job.items, job.calls);
    WITH_TRACE(simulation);
    CAPTURE(job.job, start);
    const double upload = job.calls == 1 ? job.residentBytes / 4e6 : 0;
    CHECK(second < 1.2 * (0.03 + job.onGpu + job.movedBytes / 55e6 + upload));
    totals.push_back(process.now);
    lessons =
        Lessons::parse(Lessons{process.budget.leftOver(), {{job.job, simulation.policy.lesson().value()}}}.text());
  }
  CAPTURE(job.job);
  CHECK(totals[1] < totals[0]);
  CHECK(totals[0] < job.start + 0.85 * 2 * job.calls * job.jvm);
}

TEST_CASE("weights that each call has others of are uploaded once, and then win") {
  SimulatedProcess process;
  process.wait(1000);
  std::deque<Simulation> sites;
  const std::array<int64_t, 3> rows{512, 2048, 8192};
  for (const int64_t count : rows) {
    Simulation& site = sites.emplace_back(process, std::vector{cpu(3e-4), {.fixed = 0.02, .perItem = 4e-6}});
    site.jvmPerItem = 1e-4;
    site.blocks = 48;
    site.unevenness = count == 2048 ? 4 : 1;
    site.noise = 0.2;
    site.residentBytesPerItem = 1400;
  }
  const auto token = [&] {
    const double started = process.now;
    for (size_t call = 0; call < 48 * rows.size(); call++) sites[call % 3].run(rows.at(call % 3));
    return process.now - started;
  };
  const double onJvm = token();
  for (int done = 0; done < 120; done++) token();
  WITH_TRACE(sites[2]);
  CHECK(token() < onJvm / 5);
}

TEST_CASE("data that is new in every call is not taken for an upload for long") {
  OldProcess process;
  Simulation simulation(process, {{}});
  simulation.jvmPerItem = 5e-6;
  simulation.residentBytesPerItem = 100;
  simulation.blocks = 1'000'000;
  simulation.run(kMillion, 1000);
  WITH_TRACE(simulation);
  CHECK(simulation.run(kMillion, 2000) < 5 * 1.01);
}

TEST_CASE("an item that takes seconds on a device is abandoned") {
  OldProcess process;
  Simulation simulation(process, {{.perItem = 4000.0 / 12, .threads = 12}});
  simulation.jvmPerItem = 15.0 / 12;
  const double mean = simulation.run(12, 200);
  WITH_TRACE(simulation);
  CHECK(simulation.devices[0].slices > 0);
  CHECK(simulation.devices[0].items == 0);
  CHECK(mean < 15 * 1.05);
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

TEST_CASE("a short call stays on the JVM in a near tie") {
  SimulatedProcess process(GENERATE(2, 16));
  Simulation simulation(process, {cpu(9.5 / 1e6)});
  simulation.jvmPerItem = 10 / 1e6;
  simulation.run(kMillion, 400);
  WITH_TRACE(simulation);
  CHECK(simulation.devices[0].items > 0);
  CHECK(simulation.devices[0].items < 20 * kMillion);
}

TEST_CASE("a near tie goes to a GPU that another pipeline gains on") {
  OldProcess process;
  Simulation tied(process, {{.perItem = 5.2e-6}});
  Simulation winner(process, {{.perItem = 1e-6}});
  tied.jvmPerItem = 5e-6;
  winner.jvmPerItem = 1e-5;
  tied.run(kMillion, 400);
  CHECK(tied.run(kMillion, 20) == Approx(5).epsilon(0.01));
  winner.run(kMillion, 200);
  WITH_TRACE(tied);
  tied.run(kMillion, 50);
  CHECK(tied.run(kMillion, 20) == Approx(5.23).epsilon(0.01));
}

TEST_CASE("a short process opens no GPU because its one call starts slowly") {
  SimulatedProcess process;
  Simulation simulation(process, {cpu(0), {}});
  simulation.jvmPerItem = 1e-4;
  simulation.interpreting = 300;
  simulation.run(kMillion);
  CHECK(process.gpusOpened == 0);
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

TEST_CASE("a kernel whose items resume does not win against a JVM that was cold") {
  OldProcess process;
  Simulation simulation(process, {{.resumes = true}});
  simulation.jvmPerItem = 1e-5;
  simulation.interpreting = 1000;
  simulation.mayShare = false;
  simulation.run(kMillion, 50);
  WITH_TRACE(simulation);
  CHECK(simulation.devices[0].items > 0);
  CHECK(simulation.run(kMillion, 20) == Approx(10));
}

TEST_CASE("a kernel whose items resume is soon left alone") {
  OldProcess process;
  Simulation simulation(process, {{.resumes = true}});
  simulation.jvmPerItem = 1e-4;
  simulation.mayShare = false;
  simulation.run(kMillion, 40);
  WITH_TRACE(simulation);
  CHECK(simulation.linesWith("tries GPU") == 2);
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

TEST_CASE("one long call is handed over in its middle") {
  SimulatedProcess process;
  Simulation simulation(process, {{}});
  SimulatedDevice& device = simulation.devices[0];
  simulation.jvmPerItem = 0.01;
  double most = 0;
  SECTION("to a device that is faster") {
    device.perItem = 0.0001;
    most = 1600;
  }
  SECTION("also to one that needs many items to be") {
    device.perItem = 0.0005;
    device.threads = 100'000;
    most = 2400;
  }
  SECTION("and back from one that is slower") {
    device.perItem = GENERATE(0.012, 0.02, 0.3);
    most = 10'500;
  }
  const double time = simulation.run(kMillion);
  WITH_TRACE(simulation);
  CHECK(time < most);
  CHECK(device.slices > 0);
}

TEST_CASE("a GPU that takes long for one item, and no longer for all, is found at little cost") {
  SimulatedProcess process;
  const double jvm = GENERATE(170.0, 4000.0);
  const int64_t items = 18'000;
  Simulation simulation(process, {{.perItem = jvm / 7 / real(items), .threads = items, .compilation = jvm + 250}});
  simulation.jvmPerItem = jvm / real(items);
  simulation.residentBytesPerItem = 4000;
  while (!simulation.policy.hasDevice()) simulation.run(items);
  const double trials = simulation.run(items, 2);
  const double settled = simulation.run(items);
  WITH_TRACE(simulation);
  CHECK(trials < jvm);
  CHECK(settled < jvm / 4);
}

TEST_CASE("a kernel that is ready just after a long call has begun takes most of it") {
  SimulatedProcess process;
  Simulation simulation(process, {{.perItem = 1e-5, .compilation = 4000}});
  simulation.jvmPerItem = 4e-3;
  simulation.run(kMillion);
  REQUIRE(!simulation.policy.hasDevice());
  CHECK(simulation.run(kMillion) < 3000);
}

TEST_CASE("one site sends small calls to the JVM and large ones to the device") {
  OldProcess process;
  Simulation simulation(process, {{.fixed = 1, .perItem = 1e-6}});
  simulation.jvmPerItem = 1e-4;
  double small = 0;
  double large = 0;
  for (int round = 0; round < 400; round++) {
    small += simulation.run(1000, 10) * (round >= 200);
    large += simulation.run(kMillion) * (round >= 200);
  }
  WITH_TRACE(simulation);
  CHECK(small / 200 < 1.1 * 0.1);
  CHECK(large / 200 < 1.1 * 2);
}

TEST_CASE("two sizes give the costs of a third, which then needs no trial") {
  OldProcess process;
  Simulation simulation(process, {{.fixed = 2, .perItem = 1e-6}});
  simulation.jvmPerItem = 1e-4;
  simulation.bytesPerItem = 55;
  simulation.run(8 * kMillion, 20);
  simulation.run(kMillion, 6);
  const Comparison::Entry gpu = simulation.policy.comparisons().front().entries.at(1);
  CHECK(gpu.fixed == Approx(2 * kMillisecond));
  CHECK(gpu.perItem == Approx(1));
  CHECK(gpu.perByte == Approx(1 / 55.0));
  CHECK(gpu.bytes == Approx(55e6));

  simulation.trace.clear();
  CHECK(simulation.run(2 * kMillion) == Approx(2 + 4));
  CHECK(simulation.run(1000) == Approx(0.1));
  CHECK(simulation.linesWith("tries") == 0);
}

TEST_CASE("the last few items of a call do not stand for it") {
  CostModel model;
  model.add(kMillion, {.items = 500'000, .time = 10 * kMillisecond}, false, 0, 0);
  model.add(kMillion, {.items = 100, .time = 5 * kMillisecond}, false, 0, 0);
  CHECK(model.expected(kMillion, kMillion).value() == Approx(20 * kMillisecond));
}

TEST_CASE("a part of a call that came in several slices might take no longer than the longest") {
  CostModel model;
  model.add(20'000, {.items = 100, .time = 15e6, .floor = 15e6, .overlapped = 15e6}, false, 0, 0);
  model.add(20'000, {.items = 1000, .time = 48e6, .floor = 48e6, .overlapped = 16e6}, false, 0, 0);
  CHECK(model.optimistic(20'000, 10'000, 0) == Approx(26e6));
}

TEST_CASE("a change in the work of an item is noticed") {
  OldProcess process;
  Simulation simulation(process, {{.fixed = 5, .perItem = 1e-5}});
  simulation.mayShare = false;
  simulation.jvmPerItem = 1e-3;
  simulation.run(1000, 3000);
  CHECK(simulation.linesWith("stays on the JVM: 1000 items take 1.000 ms on the JVM, ") == 1);
  simulation.jvmPerItem = 0.1;
  simulation.devices[0].perItem = 1e-3;
  simulation.run(1000, 10);
  CHECK(simulation.run(1000, 100) < 6.1);
  simulation.jvmPerItem = 1e-3;
  simulation.devices[0].perItem = 1e-5;
  simulation.run(1000, 40);
  WITH_TRACE(simulation);
  CHECK(simulation.run(1000, 1000) < 1.05);
}

TEST_CASE("a call with far more work than others of its size is handed over") {
  OldProcess process;
  Simulation simulation(process, {{.fixed = 30, .perItem = 1e-3}});
  simulation.jvmPerItem = 1e-2;
  simulation.mayShare = false;
  simulation.run(1000, 200);
  for (int round = 0; round < 2; round++) {
    simulation.jvmPerItem = 2;
    simulation.devices[0].perItem = 0.2;
    const double time = simulation.run(1000);
    WITH_TRACE(simulation);
    CHECK(time < (round == 0 ? 2100 : 400));
    simulation.jvmPerItem = 1e-2;
    simulation.devices[0].perItem = 1e-3;
    simulation.run(1000, 50);
  }
}

TEST_CASE("a device that lost a light call does not keep a heavy one of the same size") {
  const double slowness = GENERATE(1.9, 8.0);
  OldProcess process;
  Simulation simulation(process, {{}});
  simulation.mayShare = false;
  const auto run = [&](double jvmPerItem, int calls) {
    simulation.jvmPerItem = jvmPerItem;
    simulation.devices[0].perItem = jvmPerItem * slowness;
    return simulation.run(1000, calls);
  };
  for (int round = 0; round < 3; round++) {
    run(1e-2, 200);
    const double time = run(8, 1);
    WITH_TRACE(simulation);
    CHECK(simulation.devices[0].slices > 0);
    CHECK(time < 8000 * 1.1);
  }
}

TEST_CASE("the time at which a trial was abandoned does not count as the device's") {
  OldProcess process;
  Simulation simulation(process, {{.perItem = 1}});
  simulation.jvmPerItem = 1e-2;
  simulation.mayShare = false;
  simulation.run(1000, 200);
  REQUIRE(simulation.devices[0].slices > 0);
  simulation.jvmPerItem = 6e-2;
  const double mean = simulation.run(1000, 20);
  WITH_TRACE(simulation);
  CHECK(mean < 60 * 1.1);
}

TEST_CASE("a slower device does not win by a time that the JVM took for heavier items") {
  const int64_t items = GENERATE(kMillion / 10, 10 * kMillion);
  OldProcess process;
  Simulation simulation(process, {{.fixed = 10, .perItem = 2e-4}});
  simulation.mayShare = false;
  simulation.jvmPerItem = 2e-3;
  REQUIRE(simulation.run(kMillion, 5) < 1000);
  simulation.jvmPerItem = 1.0 / real(items);
  simulation.devices[0].perItem = simulation.jvmPerItem / 10;
  const double mean = simulation.run(items, 1000);
  WITH_TRACE(simulation);
  CHECK(mean < 1.15);
}

TEST_CASE("sizes and work that change at random seldom cost much") {
  constexpr int kPrograms = 300;
  int slow = 0;
  double logRatios = 0;
  for (int seed = 0; seed < kPrograms; seed++) {
    std::mt19937 random(seed);
    const auto between = [&](double low, double high) {
      return low * std::pow(high / low, std::uniform_real_distribution<>()(random));
    };
    SimulatedProcess process(seed % 2 == 0 ? 16 : 2);
    process.wait(2000);
    const std::array slowness{between(0.02, 50), between(0.2, 5)};
    Simulation simulation(process, {{.fixed = between(0.03, 3), .threads = std::llround(between(1, 20'000))}, cpu(0)});
    const double usualItems = between(64, 1e6);
    double stock = 0;
    double taken = 0;
    for (int phase = 0; phase < 8; phase++) {
      const int64_t items = std::llround(usualItems * (random() % 2 == 0 ? 1 : between(0.05, 20)));
      const double call = between(0.1, 3000);
      const int calls = static_cast<int>(std::clamp(between(100, 3000) / call, 1.0, 2000.0));
      simulation.jvmPerItem = call / real(items);
      for (size_t i = 0; i < slowness.size(); i++) simulation.devices[i].perItem = simulation.jvmPerItem * slowness[i];
      taken += simulation.run(items, calls) * calls;
      stock += call * calls;
    }
    slow += taken > 1.5 * stock ? 1 : 0;
    logRatios += std::log(taken / stock);
  }
  CHECK(slow < kPrograms * 0.05);
  CHECK(std::exp(logRatios / kPrograms) < 0.85);
}

TEST_CASE("a slower device is tried again, and wins once it has caught up") {
  OldProcess process;
  Simulation simulation(process, {{.perItem = 2e-5}});
  simulation.jvmPerItem = 1e-5;
  simulation.mayShare = false;
  simulation.run(kMillion, 200);
  simulation.devices[0].perItem = 2e-6;
  simulation.run(kMillion, 1000);
  WITH_TRACE(simulation);
  CHECK(simulation.run(kMillion, 100) < 2.2);
}

TEST_CASE("calls that end in an exception are not trials for ever") {
  OldProcess process;
  Simulation simulation(process, {{.perItem = 3e-6}});
  simulation.jvmPerItem = 1e-6;
  simulation.run(kMillion, 400);
  simulation.throws = true;
  simulation.run(kMillion, 2000);
  CHECK(simulation.linesWith("tries GPU") > 0);
  CHECK(simulation.linesWith("tries GPU") < 30);
}

TEST_CASE("a call is shared when that is faster") {
  OldProcess process;
  Simulation simulation(process, {{.perItem = 1e-4}});
  simulation.jvmPerItem = 2e-4;
  const TargetSet both = setOf(kJvm) | setOf(1);
  SECTION("so that both end together") {
    simulation.lightFraction = GENERATE(0.0, 0.3);
    simulation.run(kMillion, 20);
    WITH_TRACE(simulation);
    CHECK(simulation.run(kMillion, 10) < 1.03 * 200 / 3);
    CHECK(simulation.linesWith("ms on GPU with the JVM; GPU with the JVM is chosen") == 1);
  }
  SECTION("no longer once the device fails") {
    simulation.run(kMillion, 20);
    REQUIRE(simulation.phases[both] > 0);
    simulation.devices[0].fails = true;
    simulation.devices[0].slices = 0;
    simulation.run(kMillion, 200);
    CHECK(simulation.devices[0].slices < 8);
  }
  SECTION("not if they slow each other down") {
    simulation.devices[0].whenShared = 4;
    simulation.run(kMillion, 20);
    WITH_TRACE(simulation);
    CHECK(simulation.phases[both] > 0);
    CHECK(simulation.run(kMillion, 200) < 103);
  }
  SECTION("not if one is far ahead") {
    simulation.devices[0].perItem = 1e-5;
    simulation.run(kMillion, 200);
    CHECK(simulation.phases[both] <= simulation.linesWith("beside the JVM"));
  }
  SECTION("not if the first value decides the result") {
    simulation.mayShare = false;
    simulation.run(kMillion, 200);
    CHECK(simulation.phases[both] == 0);
  }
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
    simulation.bytesPerItem = simulation.evidentBytesPerItem = 800;
    simulation.run(kMillion, 1000);
    WITH_TRACE(simulation);
    CHECK(simulation.devices[1].preparations == 0);
    CHECK(simulation.linesWith(
              "opens no GPU: 1000000 items take 7.000 ms now, and their bytes alone would take 12.5") == 1);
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
  SECTION("it is not compiled for while a GPU is far ahead") {
    Simulation simulation(process, {cpu(1e-4), {.perItem = 5e-6}});
    simulation.jvmPerItem = 1e-4;
    simulation.run(kMillion, 300);
    WITH_TRACE(simulation);
    CHECK(simulation.devices[0].preparations == 0);
  }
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

TEST_CASE("the comparison says what was gained") {
  SimulatedProcess process(1000);
  Simulation simulation(process, {{.fixed = 0, .perItem = 1e-5}});
  simulation.jvmPerItem = 1e-3;
  simulation.run(kMillion, 10);
  const Comparison comparison = simulation.policy.comparisons().at(0);
  CHECK(comparison.calls == 10);
  CHECK(comparison.entries.at(comparison.chosen).name == "GPU");
  CHECK(comparison.isJvmWarm);
  CHECK(comparison.speedUp() == Approx(100).epsilon(0.01));
  CHECK(comparison.saved == Approx((10 * 1000 - process.now) * kMillisecond).epsilon(0.01));
}

}  // namespace
}  // namespace sunda::test
