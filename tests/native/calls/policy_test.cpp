#include "runtime/policy.h"

#include <algorithm>
#include <catch2/catch.hpp>
#include <random>

namespace sunda::test {
namespace {

/// A pipeline under the policy, on a simulated JVM and device. Times are in milliseconds.
class Simulation {
 public:
  double jvmPerItem = 0;
  double devicePerItem = 0;
  double deviceFixed = 0.05;
  /// The device takes no less for fewer items than this.
  int64_t deviceThreads = 1;
  double noise = 0;
  /// This share of a call's items, the first ones, take no time.
  double lightShare = 0;

  double now = 0;
  int64_t itemsOnDevice = 0;
  int preparations = 0;
  int asked = 0;
  std::vector<std::string> decisions;

  /// The mean time of so many calls.
  double run(int64_t items, int calls = 1) {
    const double started = now;
    for (int done = 0; done < calls;) {
      asked++;
      const int stock = std::min(policy_.plan(items), calls - done);
      if (stock == 0) {
        runCourse(items);
      } else {
        const double time = spend(jvmPerItem * static_cast<double>(items));
        policy_.ranStock(items, asTime(time));
        spend(jvmPerItem * static_cast<double>(items * (stock - 1)));
      }
      done += std::max(stock, 1);
    }
    return (now - started) / calls;
  }

 private:
  static Policy::Time asTime(double millis) { return Policy::Time(static_cast<int64_t>(millis * 1e6)); }

  double spend(double time) {
    time *= 1 + noise * std::exponential_distribution<>(1)(random_);
    now += time;
    if (readyAt_ && now >= *readyAt_) {
      readyAt_.reset();
      policy_.prepared();
    }
    return time;
  }

  [[nodiscard]] double weight(int64_t first, int64_t taken, int64_t items) const {
    const double firstHeavy = std::max(static_cast<double>(first), lightShare * static_cast<double>(items));
    return std::max(0.0, static_cast<double>(first + taken) - firstHeavy) / (1 - lightShare);
  }

  void runCourse(int64_t items) {
    Policy::Course course(policy_, items, asTime(now));
    Advice::Taker last = Advice::Taker::Device;
    for (int64_t done = 0; done < items;) {
      const Advice advice = course.advise(done, asTime(now));
      if (advice.prepare && preparations++ == 0) readyAt_ = now + 500;
      if (std::exchange(last, advice.taker) != advice.taker && advice.taker == Advice::Taker::Device) continue;
      int64_t taken = items - done;
      if (advice.taker == Advice::Taker::Device) {
        taken = std::min(taken, advice.items);
        spend(deviceFixed + devicePerItem * std::max(weight(done, taken, items), static_cast<double>(deviceThreads)) +
              (itemsOnDevice ? 0 : 30));
        itemsOnDevice += taken;
      } else {
        if (advice.taker == Advice::Taker::Jvm) taken = std::clamp<int64_t>(std::llround(2 / jvmPerItem), 1, taken);
        spend(jvmPerItem * weight(done, taken, items));
      }
      done += taken;
    }
    course.finish(items, asTime(now));
  }

  Policy policy_{[this](bool, const std::string& why) { decisions.push_back(why); }};
  std::optional<double> readyAt_;
  std::mt19937 random_{1};  // NOLINT(cert-msc51-cpp,cert-msc32-c)
};

TEST_CASE("calls settle on the faster taker, and probes cost little") {
  Simulation simulation;
  const double jvm = GENERATE(0.5, 10.0, 300.0, 5000.0);
  const double ratio = GENERATE(0.0025, 0.2, 0.7, 1.5, 2.4, 30.0);
  simulation.noise = GENERATE(0.0, 0.05);
  simulation.lightShare = GENERATE(0.0, 0.2);
  CAPTURE(jvm, ratio, simulation.noise, simulation.lightShare);
  simulation.jvmPerItem = jvm / 1e6;
  simulation.devicePerItem = ratio * jvm / 1e6;
  const double best = std::min(jvm, simulation.deviceFixed + ratio * jvm) * (1 + simulation.noise);

  simulation.run(1'000'000, std::max(6, static_cast<int>(2000 / jvm)));
  CHECK(simulation.run(1'000'000, 1000) < 1.04 * best);
  CHECK(simulation.preparations == 1);
}

TEST_CASE("one long call is handed over in its middle") {
  Simulation simulation;
  simulation.jvmPerItem = 0.01;
  SECTION("to a device that is faster") {
    simulation.devicePerItem = 0.0001;
    CHECK(simulation.run(1'000'000) < 900);
  }
  SECTION("also to one that needs many items to be") {
    simulation.devicePerItem = 0.0005;
    simulation.deviceThreads = 1'000'000;
    CHECK(simulation.run(1'000'000) < 4000);
  }
  SECTION("and back from one that is slower") {
    simulation.devicePerItem = 0.02;
    CHECK(simulation.run(1'000'000) < 11'000);
    CHECK(simulation.itemsOnDevice > 0);
  }
}

TEST_CASE("one site sends small calls to the JVM and large ones to the device") {
  Simulation simulation;
  simulation.jvmPerItem = 1e-4;
  simulation.devicePerItem = 1e-6;
  simulation.deviceFixed = 1;
  double small = 0;
  double large = 0;
  for (int round = 0; round < 400; round++) {
    small += simulation.run(1000, 10) * (round >= 200);
    large += simulation.run(1'000'000) * (round >= 200);
  }
  CHECK(small / 200 < 1.1 * 0.1);
  CHECK(large / 200 < 1.1 * 2);
}

TEST_CASE("a change in the work of an item is noticed") {
  Simulation simulation;
  simulation.jvmPerItem = 1e-3;
  simulation.deviceFixed = 5;
  simulation.run(1000, 3000);
  CHECK_THAT(simulation.decisions.back(), Catch::Contains("1.000 ms on the JVM and 5.000 ms on the device"));
  simulation.jvmPerItem = 0.1;
  simulation.run(1000, 5);
  CHECK(simulation.run(1000, 100) < 6);
  simulation.jvmPerItem = 1e-3;
  simulation.run(1000, 20'000);
  CHECK(simulation.run(1000, 1000) < 1.05);
}

TEST_CASE("what cannot repay a compilation gets none, and is seldom asked about") {
  Simulation simulation;
  SECTION("a million tiny calls") {
    simulation.jvmPerItem = 2e-4;
    simulation.run(10, 1'000'000);
    CHECK(simulation.asked < 3000);
  }
  SECTION("a few short ones") {
    simulation.jvmPerItem = 1e-3;
    simulation.run(10'000, 9);
  }
  CHECK(simulation.preparations == 0);
}

}  // namespace
}  // namespace sunda::test
