// The host's side of kernels/operations.h.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

struct Exercise {
  std::string name;
  uint64_t (*onHost)(uint64_t a, uint64_t b, uint64_t c);

  /// Empty if each result is what the host makes of its three operands.
  [[nodiscard]] std::string firstMistake(std::span<const uint64_t> operands, std::span<const uint64_t> results) const;
};

[[nodiscard]] std::vector<Exercise> allExercises();

/// Three words for each sample, the same at every call.
[[nodiscard]] std::vector<uint64_t> sampleOperands(size_t samples);
