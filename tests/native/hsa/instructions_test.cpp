// The interpreter against the host's processor, on code from a compiler that knows nothing of it.
#include <algorithm>
#include <array>
#include <bit>
#include <catch2/catch.hpp>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "gpu.h"
#include "kernel/launch.h"
#include "kernels/operations.h"

using namespace operations;
using namespace sunda;
using namespace sunda::hsa::test;

namespace {

struct Operation {
  std::string name;
  u64 (*onHost)(u64 a, u64 b, u64 c);
};

#define SUNDA_ON_HOST(name, expression) \
  {#name, []([[maybe_unused]] u64 a, [[maybe_unused]] u64 b, [[maybe_unused]] u64 c) -> u64 { return expression; }},
const Operation kOperations[] = {SUNDA_EXERCISES(SUNDA_ON_HOST)};

template <class F>
F edgeValue(std::mt19937_64& random) {
  using Limits = std::numeric_limits<F>;
  const std::array<F, 12> edges{0,
                                1,
                                0.5,
                                2.5,
                                3,
                                0x1p31,
                                0x1p63,
                                Limits::min(),
                                Limits::denorm_min(),
                                Limits::max(),
                                Limits::infinity(),
                                Limits::quiet_NaN()};
  return edges[random() % edges.size()] * (random() % 2 == 0 ? 1 : -1);
}

/// Words at and around the edges of every type, and words of every magnitude.
u64 sampleWord(std::mt19937_64& random) {
  const u64 nudge = random() % 3 - 1;
  switch (random() % 6) {
    case 0: return std::bit_cast<u64>(edgeValue<double>(random)) + nudge;
    case 1: return std::bit_cast<u32>(edgeValue<float>(random)) + nudge;
    case 2: return (~u64{0} << random() % 64) + nudge;
    case 3: return static_cast<i64>(random()) >> random() % 64;
    default: return random();
  }
}

void compareWithHost(const std::string& suffix, uint32_t samples, uint32_t threadsForEach) {
  Gpu gpu;
  const Words in = gpu.words(size_t{3} * samples);
  const Words out = gpu.words(samples);
  std::mt19937_64 random(4);
  std::ranges::generate(in.cells, [&] { return sampleWord(random); });

  for (const Operation& operation : kOperations) {
    gpu.run(operation.name + suffix, samples * threadsForEach, {in.address(), out.address()});
    for (size_t i = 0; i < samples; ++i) {
      const auto operands = in.cells.subspan(3 * i, 3);
      const u64 expected = operation.onHost(operands[0], operands[1], operands[2]);
      if (out.cells[i] == expected) continue;
      FAIL_CHECK(std::hex << operation.name << " of " << operands[0] << ", " << operands[1] << ", " << operands[2]
                          << " is " << out.cells[i] << ", not " << expected);
      break;
    }
  }
}

}  // namespace

TEST_CASE("vector instructions compute what the host does", "[apu]") { compareWithHost("_by_lane", 16 * 1024, 1); }

TEST_CASE("scalar instructions compute what the host does", "[apu]") {
  compareWithHost("_uniform", 512, kBlockThreads);
}

TEST_CASE("atomics lose nothing between lanes and waves", "[apu]") {
  constexpr uint64_t kThreads = 2 * kBlockThreads;
  Gpu gpu;
  const Words cells = gpu.words(2);
  const Words tickets = gpu.words(kThreads);
  gpu.run("tickets", kThreads, {cells.address(), tickets.address()});

  std::vector<uint64_t> each(kThreads);
  std::iota(each.begin(), each.end(), 0);
  CHECK(std::ranges::is_permutation(tickets.cells, each));
  CHECK(cells.cells[1] == kThreads * (kThreads - 1) / 2);
}

TEST_CASE("lanes read each other's registers", "[apu]") {
  Gpu gpu;
  const Words in = gpu.words(kBlockThreads);
  const Words out = gpu.words(size_t{2} * kBlockThreads);
  std::iota(in.cells.begin(), in.cells.end(), 1000);
  gpu.run("neighbours", kBlockThreads, {in.address(), out.address()});

  for (size_t thread = 0; thread < kBlockThreads; ++thread) {
    const size_t first = thread / 64 * 64;
    REQUIRE(out.cells[2 * thread] == both(1000 + first + (thread + 1) % 64, 1000 + first));
    REQUIRE(out.cells[2 * thread + 1] == 0xaaaaaaaaaaaaaaaa);
  }
}
