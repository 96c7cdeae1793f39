// The interpreter against the host's processor, on code from a compiler that knows nothing of it.
#include <algorithm>
#include <catch2/catch.hpp>
#include <numeric>

#include "exercises.h"
#include "gpu.h"
#include "kernel/launch.h"

using namespace sunda;
using namespace sunda::hsa::test;

namespace {

void compareWithHost(const std::string& suffix, uint32_t samples, uint32_t threadsForEach) {
  Gpu gpu;
  const Words in = gpu.words(size_t{3} * samples);
  const Words out = gpu.words(samples);
  std::ranges::copy(sampleOperands(samples), in.cells.begin());
  for (const Exercise& exercise : allExercises()) {
    gpu.run(exercise.name + suffix, samples * threadsForEach, {in.address(), out.address()});
    CHECK(exercise.firstMistake(in.cells, out.cells) == "");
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
    REQUIRE(out.cells[2 * thread] == ((1000 + first + (thread + 1) % 64) << 32 | (1000 + first)));
    REQUIRE(out.cells[2 * thread + 1] == 0xaaaaaaaaaaaaaaaa);
  }
}
