#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernel/argument.h"
#include "kernel/exit.h"
#include "kernel/footprint.h"
#include "kernel/object_layout.h"

namespace sunda {

/// Several threads can share an item, each taking some iterations of its inner loops. That is valid only for a slice
/// that can be dropped: if it leaves any record, or is stopped, it must be run again with one thread an item.
struct Spread {
  /// The loop's iterations, if the arguments determine them.
  std::optional<Polynomial> iterations;
  /// A group of threads takes a few lanes each of several items, instead of many lanes of one.
  bool tiled = false;
};

/// All that the host must know to launch a kernel and to understand what comes back.
struct KernelInfo {
  ObjectLayout layout;
  std::vector<Argument> arguments;
  uint32_t slots = 0;
  Footprint footprint;
  std::vector<Exit> exits;
  std::vector<State> states;
  /// Every class that the code depends on. All must be held for the call; if one is gone, so is the kernel.
  std::vector<const Class*> classes;

  uint32_t foldWords = 0;         ///< Zero unless items give values to fold.
  uint32_t recordWords = 0;       ///< The most that one item's records take, headers included, its arena's bytes not.
  uint32_t recordReferences = 0;  ///< The most references among those words.
  bool usesArena = false;
  bool usesCalls = false;  ///< Needs kCallStackBytes + kCallStackReserve of stack beyond the entry's own.
  bool hasLoops = false;
  /// Set if every item must reach this exit before any loop, so that a device could do nothing useful.
  std::optional<uint32_t> certainExit;
  std::optional<Spread> spread;
};

}  // namespace sunda
