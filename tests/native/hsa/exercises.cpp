#include "exercises.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <random>

#include "kernels/operations.h"

using namespace operations;

namespace {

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

}  // namespace

std::string Exercise::firstMistake(std::span<const uint64_t> operands, std::span<const uint64_t> results) const {
  for (size_t i = 0; i < results.size(); ++i) {
    const auto in = operands.subspan(3 * i, 3);
    const u64 expected = onHost(in[0], in[1], in[2]);
    if (results[i] == expected) continue;
    return fmt::format("{} of {:x}, {:x}, {:x} is {:x}, not {:x}", name, in[0], in[1], in[2], results[i], expected);
  }
  return "";
}

std::vector<Exercise> allExercises() {
#define SUNDA_ON_HOST(name, expression) \
  {#name, []([[maybe_unused]] u64 a, [[maybe_unused]] u64 b, [[maybe_unused]] u64 c) -> u64 { return expression; }},
  return {SUNDA_EXERCISES(SUNDA_ON_HOST)};
}

std::vector<uint64_t> sampleOperands(size_t samples) {
  std::mt19937_64 random(4);
  std::vector<uint64_t> words(3 * samples);
  std::ranges::generate(words, [&] { return sampleWord(random); });
  return words;
}
