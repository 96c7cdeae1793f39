#include <array>
#include <catch2/catch.hpp>

#include "calls/simulation.h"

namespace sunda::test {
namespace {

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

}  // namespace
}  // namespace sunda::test
