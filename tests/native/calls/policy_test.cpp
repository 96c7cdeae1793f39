#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "calls/simulation.h"
#include "runtime/support/bus_speed.h"

namespace sunda::test {
namespace {

constexpr int64_t kMillion = 1'000'000;

#define WITH_TRACE(simulation) \
  INFO(fmt::format(            \
      "{}", fmt::join(std::span((simulation).trace).first(std::min<size_t>((simulation).trace.size(), 30)), "\n")))

SimulatedDevice cpu(double perItem) {
  return {.name = "cpu", .onHost = true, .fixed = 0.02, .perItem = perItem, .preparation = 80, .firstRun = 1};
}

TEST_CASE("calls settle on the faster target, and trials cost little") {
  const double jvm = GENERATE(0.5, 10.0, 300.0, 5000.0);
  const double ratio = GENERATE(0.0025, 0.2, 0.7, 1.5, 2.4, 30.0);
  Simulation simulation({{.perItem = ratio * jvm / 1e6}});
  simulation.noise = GENERATE(0.0, 0.05);
  simulation.lightFraction = GENERATE(0.0, 0.2);
  simulation.mayShare = GENERATE(false, true);
  simulation.jvmPerItem = jvm / 1e6;
  CAPTURE(jvm, ratio, simulation.noise, simulation.lightFraction, simulation.mayShare);
  const double best = std::min(jvm, 0.05 + ratio * jvm) * (1 + simulation.noise);

  simulation.run(kMillion, std::max(6, static_cast<int>(2000 / jvm)));
  const double mean = simulation.run(kMillion, jvm > 1000 ? 40 : 300);
  WITH_TRACE(simulation);
  CHECK(mean < 1.04 * best);
  CHECK(simulation.devices[0].preparations == 1);
}

TEST_CASE("calls that are long enough to pay have settled after four") {
  const double jvm = GENERATE(250.0, 400.0, 3000.0);
  Simulation simulation({cpu(jvm / 12 / 1e6), {.fixed = 1, .perItem = 4e-6, .warmingUp = {20}}}, true);
  simulation.jvmPerItem = jvm / 1e6;
  simulation.interpreting = 40;
  simulation.run(kMillion, 4);
  const double mean = simulation.run(kMillion, 4);
  WITH_TRACE(simulation);
  CHECK(mean < 5 * 1.01);
}

TEST_CASE("a device is given the time to warm up, unless its bytes alone take too long") {
  Simulation simulation({{.perItem = 1e-6, .perByte = 1 / 55e6, .warmingUp = {60, 10}}});
  simulation.jvmPerItem = 10 / 1e6;
  simulation.mayShare = false;
  SECTION("one that wins in the end") {
    simulation.devices[0].warmingUp = {30, 10};
    simulation.bytesPerItem = 220;
    simulation.run(kMillion, 170);
    WITH_TRACE(simulation);
    CHECK(simulation.run(kMillion, 10) == Approx(5.05));
  }
  SECTION("one behind a bus that is slower than the JVM") {
    simulation.bytesPerItem = 1100;
    simulation.run(kMillion, 200);
    WITH_TRACE(simulation);
    CHECK(simulation.devices[0].items > 0);
    CHECK(simulation.devices[0].items < kMillion / 2);
    CHECK(simulation.linesWith("stays on the JVM: 1000000 items take 10.000 ms on the JVM and") == 1);
  }
}

TEST_CASE("a device's lower bound follows the speed that was measured of its bus") {
  const double speed = GENERATE(12.0, 400.0);
  CostModel model;
  model.addWhole({.items = 1e6, .time = 2e8, .work = 1e5, .transfer = 1e8, .bytes = 6e8, .busTime = 6e8 / speed});
  CHECK(model.lowerBound(kMillion, kMillion) == Approx(6e8 / speed));
  CHECK(model.lowerBound(kMillion, kMillion / 2) == Approx(3e8 / speed));
}

TEST_CASE("a short call stays on the JVM in a near tie") {
  Simulation simulation({cpu(9.3 / 1e6)});
  simulation.jvmPerItem = 10 / 1e6;
  simulation.besidePreparation = GENERATE(1.0, 1.4);
  simulation.run(kMillion, 200);
  WITH_TRACE(simulation);
  CHECK(simulation.devices[0].items > 0);
  CHECK(simulation.devices[0].items < 20 * kMillion);
}

TEST_CASE("a first call that is long only because it is the first starts no preparation") {
  Simulation simulation({cpu(1 / 1e6), {.perItem = 1e-7}}, true);
  simulation.jvmPerItem = 18 / 1e6;
  simulation.interpreting = 175;
  simulation.run(kMillion, 8);
  WITH_TRACE(simulation);
  CHECK(simulation.searches + simulation.devices[0].preparations == 0);
}

TEST_CASE("calls that were too short for the CPU device are not judged again when they slow a little") {
  Simulation simulation({cpu(10 / 1e6)});
  simulation.jvmPerItem = 47 / 1e6;
  simulation.run(kMillion, 2);
  simulation.jvmPerItem = 53 / 1e6;
  simulation.run(kMillion, 6);
  CHECK(simulation.devices[0].preparations == 0);
  simulation.run(kMillion, 3);
  CHECK(simulation.devices[0].preparations == 1);
}

TEST_CASE("the JVM is timed again once its compiler has settled") {
  Simulation simulation({cpu(70 / 1e6)});
  simulation.jvmPerItem = 50 / 1e6;
  simulation.interpreting = 100;
  simulation.run(kMillion, 4);
  WITH_TRACE(simulation);
  CHECK(simulation.run(kMillion, 4) == Approx(50));
}

TEST_CASE("one long call is handed over in its middle") {
  Simulation simulation;
  SimulatedDevice& device = simulation.devices[0];
  simulation.jvmPerItem = 0.01;
  simulation.mayShare = false;
  double most = 0;
  SECTION("to a device that is faster") {
    device.perItem = 0.0001;
    most = 700;
  }
  SECTION("also to one that needs many items to be") {
    device.perItem = 0.0005;
    device.threads = kMillion;
    most = 4500;
  }
  SECTION("and back from one that is slower") {
    device.perItem = GENERATE(0.012, 0.02, 0.3);
    most = 10'500 + 3000 * device.perItem;
  }
  const double time = simulation.run(kMillion);
  WITH_TRACE(simulation);
  CHECK(time < most);
  CHECK(device.items > 0);
  CHECK(simulation.linesWith("tries GPU: ") == 1);
}

TEST_CASE("one site sends small calls to the JVM and large ones to the device") {
  Simulation simulation({{.fixed = 1, .perItem = 1e-6}});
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
  Simulation simulation({{.fixed = 2, .perItem = 1e-6, .perByte = 1e-7}});
  simulation.jvmPerItem = 1e-4;
  simulation.sharedBytes = 1e7;
  simulation.bytesPerItem = 20;
  simulation.run(8 * kMillion, 6);
  simulation.run(kMillion, 6);
  const Comparison::Entry gpu = simulation.policy.comparisons().front().entries.at(1);
  CHECK(gpu.fixed == Approx(2 * kMillisecond));
  CHECK(gpu.perItem == Approx(1));
  CHECK(gpu.perByte == Approx(0.1));
  CHECK(gpu.bytes == Approx(3e7));

  simulation.trace.clear();
  CHECK(simulation.run(100'000) == Approx(2 + 0.1 + 1.2));
  CHECK(simulation.run(1000) == Approx(0.1));
  CHECK(simulation.linesWith("tries") == 0);
}

TEST_CASE("a change in the work of an item is noticed") {
  Simulation simulation({{.fixed = 5, .perItem = 1e-5}});
  simulation.jvmPerItem = 1e-3;
  simulation.run(1000, 3000);
  CHECK(simulation.linesWith("stays on the JVM: 1000 items take 1.000 ms on the JVM and") == 1);
  simulation.jvmPerItem = 0.1;
  simulation.devices[0].perItem = 1e-3;
  simulation.run(1000, 5);
  CHECK(simulation.run(1000, 100) < 6.1);
  simulation.jvmPerItem = 1e-3;
  simulation.devices[0].perItem = 1e-5;
  simulation.run(1000, 5);
  WITH_TRACE(simulation);
  CHECK(simulation.run(1000, 1000) < 1.05);
  CHECK(simulation.linesWith("compares afresh") == 2);
}

TEST_CASE("a slower device is tried again, and wins once it has caught up") {
  Simulation simulation({{.perItem = 2e-5}});
  simulation.jvmPerItem = 1e-5;
  simulation.mayShare = false;
  simulation.run(kMillion, 200);
  simulation.devices[0].perItem = 2e-6;
  simulation.run(kMillion, 400);
  WITH_TRACE(simulation);
  CHECK(simulation.run(kMillion, 100) < 2.2);
}

TEST_CASE("calls that end in an exception are not trials for ever") {
  Simulation simulation({{.perItem = 3e-6}});
  simulation.jvmPerItem = 1e-6;
  simulation.run(kMillion, 200);
  simulation.throws = true;
  simulation.run(kMillion, 2000);
  CHECK(simulation.linesWith("tries GPU") > 0);
  CHECK(simulation.linesWith("tries GPU") < 30);
}

TEST_CASE("what cannot repay a compilation gets none, and is seldom asked about") {
  Simulation simulation({cpu(0), {}}, true);
  SECTION("a million tiny calls") {
    simulation.jvmPerItem = 2e-4;
    simulation.run(10, kMillion);
    CHECK(simulation.asked < 3000);
  }
  SECTION("a few short ones") {
    simulation.jvmPerItem = 1e-3;
    simulation.run(5000, 9);
  }
  CHECK(simulation.searches + simulation.devices[0].preparations == 0);
}

TEST_CASE("a call is shared when that is faster") {
  Simulation simulation({{.perItem = 1e-4}});
  simulation.jvmPerItem = 2e-4;
  const TargetSet both = setOf(kJvm) | setOf(1);
  SECTION("so that both end together") {
    simulation.lightFraction = GENERATE(0.0, 0.3);
    simulation.run(kMillion, 20);
    WITH_TRACE(simulation);
    CHECK(simulation.run(kMillion, 10) < 1.03 * 200 / 3);
    CHECK(simulation.linesWith("ms on GPU with the JVM; GPU with the JVM is chosen") == 1);
  }
  SECTION("also within one long call") {
    const double time = simulation.run(100 * kMillion);
    WITH_TRACE(simulation);
    CHECK(time < 1.1 * 20'000 / 3);
  }
  SECTION("no longer once the device fails") {
    simulation.run(kMillion, 20);
    REQUIRE(simulation.intervals[both] > 0);
    simulation.devices[0].fails = true;
    simulation.devices[0].slices = 0;
    simulation.run(kMillion, 200);
    CHECK(simulation.devices[0].slices < 8);
  }
  SECTION("not if they slow each other down") {
    simulation.devices[0].whenShared = 4;
    simulation.run(kMillion, 20);
    WITH_TRACE(simulation);
    CHECK(simulation.intervals[both] > 0);
    CHECK(simulation.run(kMillion, 200) < 103);
  }
  SECTION("not if one is far ahead") {
    simulation.devices[0].perItem = 1e-5;
    simulation.run(kMillion, 200);
    CHECK(simulation.intervals[both] == 0);
  }
  SECTION("not if the first value decides the result") {
    simulation.mayShare = false;
    simulation.run(kMillion, 200);
    CHECK(simulation.intervals[both] == 0);
  }
}

TEST_CASE("the CPU device shares with GPUs, but never with the JVM's threads") {
  Simulation simulation({cpu(1e-4), {.name = "one", .perItem = 1e-4}, {.name = "two", .perItem = 0.5e-4}}, true);
  simulation.jvmPerItem = 1.5e-4;
  simulation.run(kMillion, 80);
  WITH_TRACE(simulation);
  CHECK(simulation.run(kMillion, 10) < 1.03 * 25);
  for (const auto& [targets, count] : simulation.intervals) CHECK((targets & 3) != 3);
}

TEST_CASE("the CPU device is a candidate beside the GPUs") {
  SECTION("with no GPU it is prepared at once") {
    Simulation simulation({cpu(1e-3)}, true);
    simulation.jvmPerItem = 1e-2;
    CHECK(simulation.run(kMillion) < 1200);
  }
  SECTION("it takes short calls while the GPU opens, and keeps them if it is faster") {
    Simulation simulation({cpu(5e-6), {.perItem = 1e-6, .perByte = 1 / 50e6}}, true);
    simulation.jvmPerItem = 5e-5;
    simulation.bytesPerItem = 2000;
    simulation.run(kMillion, 4);
    CHECK(simulation.run(kMillion, 4) == Approx(5.02));
    simulation.run(kMillion, 200);
    WITH_TRACE(simulation);
    CHECK(simulation.devices[1].items > 0);
    CHECK(simulation.run(kMillion, 100) < 5.2);
  }
  SECTION("a GPU whose first slices lose to it is still given whole calls to warm up in") {
    Simulation simulation({cpu(15e-6), {.perItem = 1e-6, .perByte = 1 / 55e6, .firstRun = 8, .warmingUp = {40}}}, true);
    simulation.jvmPerItem = 9e-5;
    simulation.bytesPerItem = 530;
    simulation.devices[1].fixed = 1;
    simulation.mayShare = false;
    simulation.run(kMillion, 40);
    WITH_TRACE(simulation);
    CHECK(simulation.run(kMillion, 10) < 12);
  }
  SECTION("no GPU is opened for calls whose bytes alone would take longer") {
    Simulation simulation({cpu(7e-6), {.perByte = 1 / 55e6}}, true);
    simulation.jvmPerItem = 7e-6;
    simulation.interpreting = 60;
    simulation.bytesPerItem = simulation.evidentBytesPerItem = 800;
    simulation.run(kMillion, 500);
    WITH_TRACE(simulation);
    CHECK(simulation.devices[1].preparations == 0);
    CHECK(simulation.linesWith(
              fmt::format("opens no GPU: 1000000 items take 7.000 ms now, and their bytes alone would take {:.3f} ms",
                          800 / kUnmeasuredBusSpeed)) == 1);
  }
  SECTION("it is not tried against a GPU that is further ahead than it could be") {
    Simulation simulation({cpu(1e-4), {.perItem = 5e-6, .warmingUp = {40, 40, 10}}}, true);
    simulation.jvmPerItem = 4e-4;
    simulation.run(kMillion, 500);
    WITH_TRACE(simulation);
    CHECK(simulation.devices[0].preparations == 0);
  }
  SECTION("a long call goes to it if the GPU takes long to open") {
    Simulation simulation({cpu(2e-3), {.perItem = 1e-4, .preparation = 2500}}, true);
    simulation.jvmPerItem = 2e-2;
    const double time = simulation.run(kMillion);
    WITH_TRACE(simulation);
    CHECK(time < 2900);
    CHECK(simulation.devices[0].items > kMillion / 4);
    CHECK(simulation.devices[1].items > kMillion / 4);
  }
}

TEST_CASE("of several GPUs") {
  Simulation simulation(
      {{.name = "one", .perItem = 1e-5, .memory = 4e9}, {.name = "two", .perItem = 1e-5, .memory = 4e9}});
  SimulatedDevice& one = simulation.devices[0];
  SimulatedDevice& two = simulation.devices[1];
  simulation.jvmPerItem = 1e-3;
  simulation.mayShare = false;
  const auto takesAll = [&](const SimulatedDevice& device) {
    simulation.run(kMillion, 200);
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
  SECTION("of equals, the one with more memory to spare") {
    simulation.bytesPerItem = 3000;
    two.memory = 80e9;
    one.perByte = two.perByte = 1e-9;
    takesAll(two);
  }
  SECTION("one that could not hold a slice is not even tried") {
    simulation.sharedBytes = 3e8;
    simulation.bytesPerItem = 1;
    two.memory = 1e8;
    simulation.run(4 * kMillion, 4);
    takesAll(one);
    CHECK(two.slices == 0);
    CHECK(simulation.linesWith("passes over two: each slice of 1000000 items needs 300 MB, and it has 100 MB free") ==
          1);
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
  Simulation simulation({{.fixed = 0, .perItem = 1e-5}});
  simulation.jvmPerItem = 1e-3;
  simulation.run(kMillion, 10);
  const Comparison comparison = simulation.policy.comparisons().at(0);
  CHECK(comparison.calls == 10);
  CHECK(comparison.entries.at(comparison.chosen).name == "GPU");
  CHECK(comparison.speedUp() == Approx(100));
  CHECK(comparison.saved == Approx((10 * 1000 - simulation.now) * kMillisecond));
  CHECK_FALSE(comparison.entries.front().isWhole);
}

}  // namespace
}  // namespace sunda::test
