#include <catch2/catch.hpp>
#include <new>

#include "calls/bench.h"
#include "kernel/declined_for_now.h"

namespace sunda::test {
namespace {

void failForNow(int kind) {
  if (kind == 0) throw DeclinedForNow("the thread has too little stack left");
  if (kind == 1) throw DeviceError("the GPU is full");
  if (kind == 2) throw std::runtime_error("Main was redefined");
  throw std::bad_alloc();
}

TEST_CASE("a compilation that fails for a transient reason is tried again") {
  const int kind = GENERATE(0, 1, 2, 3);
  int tries = 0;
  const auto failsOnce = [&](auto&&...) {
    if (tries++ == 0) failForNow(kind);
  };
  SECTION("by the next call") {
    Bench bench;
    bench.compiler = failsOnce;
    bench.call(10);
    CHECK_FALSE(bench.declined().empty());
    bench.call(100);
    CHECK(bench.site().onJvm == 10);
    CHECK(bench.site().finishedOnDevice == 100);
    CHECK(bench.declined().empty());
  }
  SECTION("by the adaptive policy") {
    Bench bench(Options::Policy::Adaptive);
    bench.compiler = failsOnce;
    bench.pipeline.prepare(bench.jvm, bench.jvm.work(), 1);
    CHECK_FALSE(bench.pipeline.policy()->hasGivenUp());
    CHECK(bench.pipeline.plan(1000, false) == 0);
    bench.pipeline.prepare(bench.jvm, bench.jvm.work(), 1);
    CHECK(bench.site().compilations == 1);
  }
  SECTION("and does not stop the search for GPUs") {
    Bench bench(Options::Policy::Adaptive, true);
    bench.compiler = failsOnce;
    bench.pipeline.prepare(bench.jvm, bench.jvm.work(), 2);
    CHECK(bench.listings == 1);
    CHECK_FALSE(bench.pipeline.policy()->hasGivenUp());
  }
}

TEST_CASE("a transient failure that keeps recurring ends the tries") {
  Bench bench(Options::Policy::Adaptive);
  int tries = 0;
  bench.compiler = [&](auto&&...) { failForNow(tries++ % 4); };
  for (int i = 0; i < 30; i++) bench.pipeline.prepare(bench.jvm, bench.jvm.work(), 1);
  CHECK(tries == 8);
  CHECK(bench.pipeline.policy()->hasGivenUp());
}

TEST_CASE("the policy and the calls that a program places do not keep each other on the JVM") {
  Bench bench(Options::Policy::Adaptive);
  SECTION("when the policy has given up") {
    bench.compiler = [](auto&&...) { throw Declined("this device cannot"); };
    bench.pipeline.prepare(bench.jvm, bench.jvm.work(), 1);
    CHECK(bench.pipeline.plan(1000, false) > 1000);
    CHECK(bench.pipeline.plan(1000, true) == 0);
    bench.pipeline.fallBack("nor can that one");
    CHECK(bench.pipeline.plan(1000, false) > 1000);
  }
  SECTION("when placed calls back off") {
    for (int i = 0; i < 2; i++) bench.pipeline.fallBack("that device cannot");
    CHECK(bench.pipeline.plan(1000, false) == 0);
    CHECK(bench.pipeline.plan(1000, true) > 0);
  }
}

TEST_CASE("an empty call does not mark its site as declined") {
  Bench bench(Options::Policy::Adaptive, false, {.refusal = "its source is of another class"});
  bench.call(0);
  CHECK(bench.declined().empty());
  bench.call(5);
  CHECK(bench.declined() == "its source is of another class");
}

}  // namespace
}  // namespace sunda::test
