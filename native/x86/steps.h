// A routine's instructions as a graph, with a copy of each function that it calls for each call.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "x86/machine.h"

namespace sunda::x86 {

struct Step {
  Instruction instruction;
  std::string failure;        ///< Why there is no instruction.
  std::vector<size_t> next;   ///< None for the last return. A conditional jump's target comes first.
  bool isSquareRoot = false;  ///< It stands for a whole function, and its instruction is the return.

  /// Gives the condition of a conditional jump, otherwise null. Throws Untranslatable and NeedsFrame.
  Value* execute(Machine& machine) const;
};

/// The entry comes first. `squareRoot` is a function that is known to give the correctly rounded root, or zero.
[[nodiscard]] std::vector<Step> readSteps(const Image& image, uint64_t entry, uint64_t squareRoot);

/// From one step to the next.
using Edges = std::set<std::pair<size_t, size_t>>;

/// Runs the routine on each list of arguments, and gives the ways that led to a finite result.
[[nodiscard]] Edges edgesTaken(const Image& image, const std::vector<Step>& steps,
                               const std::vector<std::vector<double>>& samples);

}  // namespace sunda::x86
