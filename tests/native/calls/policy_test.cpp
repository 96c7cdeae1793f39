#include <array>
#include <catch2/catch.hpp>
#include <deque>

#include "calls/simulation.h"
#include "runtime/dispatch/lessons.h"

namespace sunda::test {
namespace {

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

TEST_CASE("a short call stays on the JVM in a near tie") {
  SimulatedProcess process(GENERATE(2, 16));
  Simulation simulation(process, {cpu(9.5 / 1e6)});
  simulation.jvmPerItem = 10 / 1e6;
  simulation.run(kMillion, 400);
  WITH_TRACE(simulation);
  CHECK(simulation.devices[0].items > 0);
  CHECK(simulation.devices[0].items < 20 * kMillion);
}

TEST_CASE("short calls go to the CPU device, which wins only while its threads are awake") {
  OldProcess process;
  Simulation simulation(process, {cpu(2e-5)});
  simulation.devices[0].waking = 0.18;
  simulation.jvmPerItem = 1.2e-4;
  simulation.run(1000, 10'000);
  WITH_TRACE(simulation);
  CHECK(simulation.run(1000, 1000) < 0.06);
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

TEST_CASE("the JVM's threads are not stopped for a trial while their items take long") {
  SimulatedProcess process;
  const int64_t items = GENERATE(128, 640);
  Simulation simulation(process, {{.perItem = 10'000 / real(items), .threads = items}});
  simulation.jvmPerItem = 8000 / real(items);
  const double time = simulation.run(items);
  WITH_TRACE(simulation);
  CHECK(simulation.linesWith("tries GPU") > 0);
  CHECK(simulation.linesWith("tries GPU") == simulation.linesWith("beside the JVM"));
  CHECK(simulation.phases[setOf(kJvm)] == 1);
  CHECK(time < allowedFor(8000));
}

TEST_CASE("of calls that run at the same time, only one is a trial") {
  OldProcess process;
  Simulation simulation(process, {{}}, {}, true);
  simulation.jvmPerItem = 1e-5;
  while (!simulation.policy.hasDevice()) simulation.run(kMillion);
  CallScheduler first(simulation.policy, 2 * kMillion, true);
  CallScheduler second(simulation.policy, 2 * kMillion, true);
  CHECK(first.advise(0, 2 * kMillion).partitions.front().target == 1);
  CHECK(second.advise(0, 2 * kMillion).partitions.front().target == kJvm);
  first.finish(-1);
  second.finish(-1);
  simulation.run(kMillion, 100);
  CHECK(simulation.run(kMillion, 10) < 1);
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

TEST_CASE("a kernel that is ready just before a long call ends takes the next") {
  SimulatedProcess process;
  process.wait(300);
  const double compilation = GENERATE(range(1400, 2100, 100));
  Simulation simulation(process, {{.perItem = 0.015, .threads = 8000, .compilation = compilation, .firstRun = 50}});
  simulation.jvmPerItem = 0.15;
  simulation.run(18'000);
  const double second = simulation.run(18'000);
  CAPTURE(compilation);
  WITH_TRACE(simulation);
  CHECK(second < 700);
}

TEST_CASE("a GPU's first run in a long call does not stop the JVM's threads") {
  SimulatedProcess process;
  Simulation simulation(process, {{.perItem = 3e-5, .firstRun = 150}});
  simulation.jvmPerItem = 3e-3;
  simulation.run(kMillion);
  WITH_TRACE(simulation);
  CHECK(simulation.linesWith("tries GPU") == simulation.linesWith("beside the JVM"));
  CHECK(simulation.devices[0].items > kMillion / 2);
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
