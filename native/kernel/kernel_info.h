#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernel/argument.h"
#include "kernel/dependences.h"
#include "kernel/exit.h"
#include "kernel/footprint.h"
#include "kernel/launch.h"
#include "kernel/object_layout.h"

namespace sunda {

/// Several threads can share an item, each taking some iterations of its inner loops. That is valid only for a slice
/// that can be dropped: if it is stopped, or an item exits in those loops, nothing of it may be kept.
struct Spread {
  /// The arrays that lanes may write, if callees read others of their type.
  static constexpr int kMostWritten = 3;

  /// The loop's iterations, if the arguments determine them.
  std::optional<Polynomial> iterations;
  /// A group of threads takes a few lanes each of several items, instead of many lanes of one.
  bool tiled = false;
  /// The kernel can give each thread a tile of iterations: see LaunchHeader::tiles.
  bool hasTiles = false;
  /// Each lane does a little for every iteration, so there should not be very many.
  bool replaysSteps = false;
  /// All lanes do the same, to elements that are fixed for the item.
  bool mayHaveTiles = true;
  /// Items are likely to exit after their loops, and then resume as usual; or each lane has deferred stores.
  bool leavesRecords = false;
  /// Nothing but their owner tags shows that lanes touch different cells. A tag then names a lane of an item, and a
  /// conflict may be that item's own.
  bool lanesClaimCells = false;
  /// Set if items are the iterations themselves, in rows of `iterations`. Item i is in row `(i + offset) / iterations`.
  /// Such a kernel has lanes only for the sake of its tiles, and only where that sum is an int and not negative.
  std::optional<Polynomial> offset;
};

/// What every item would load from the elements of some arrays, gathered once: see LaunchHeader::table.
struct Table {
  std::vector<Polynomial> rows;  ///< It has as many as the greatest of these.
  uint32_t rowBytes = 0;
};

/// An array of ints, longs or doubles, of which each item stores the element of its own number.
struct SortedResult {
  uint32_t array = 0;  ///< The argument.
  Type type = Type::Void;
};

/// All that the host must know to launch a kernel and to understand what comes back.
struct KernelInfo {
  ObjectLayout layout;
  std::vector<Argument> arguments;
  uint32_t slots = 0;
  Footprint footprint;
  Dependences dependences;
  std::vector<Exit> exits;
  std::vector<State> states;
  /// Every class that the code depends on. All must be held for the call; if one is gone, so is the kernel.
  std::vector<const Class*> classes;

  uint32_t foldWords = 0;         ///< Zero unless items give values to fold.
  uint32_t recordWords = 0;       ///< The most that one item's records take, headers included, its arena's bytes not.
  uint32_t recordReferences = 0;  ///< The most references among those words.
  bool usesArena = false;
  std::optional<uint64_t> mostArenaBytes;  ///< Set if no item can ask for more.
  uint64_t likelyArenaBytes = 0;           ///< For arrays whose sizes followed from the arguments, and recursion.
  /// What the kernel may keep for an arena on each thread's stack: see LaunchHeader::arenas. Zero for none.
  uint64_t stackArenaBytes = 0;
  bool arenaHoldsReferences = false;
  bool collectsArena = false;  ///< Temporaries may move, and so have their sizes: see kArenaSizeBytes.
  bool rereadsStores = false;  ///< See IndexedStore.
  /// A DeferredStore into this argument is a call for the JVM to make, at its item's turn.
  std::optional<uint32_t> callQueue;
  /// Its arguments hold values of the calling thread, which must therefore finish the items that have begun.
  bool usesThreadLocals = false;
  bool usesCalls = false;
  bool recurses = false;
  /// Each recursion is a loop over a stack of its own. Real calls need kCallStackBytes + kCallStackReserve of stack
  /// beyond the entry's own.
  bool recursesInLoops = false;
  bool hasLoops = false;
  bool drawsRandomBits = false;  ///< See LaunchHeader::seed.
  bool hasEffects = false;       ///< Items write to memory of the program's.
  /// Running items again leaves the heap as running them once does, so even in place their slice can be dropped.
  bool isRepeatable = false;
  bool exitsAlways = false;
  bool defersAlways = false;  ///< Every item that finishes leaves a DeferredStore.
  /// Set if every item must exit, with no work in a loop to keep, so that a device could do nothing useful.
  std::optional<uint32_t> certainExit;
  /// Set if every item must exit, and running one on the JVM may change that: an exit that starts the item again.
  std::optional<uint32_t> warmUpExit;
  std::optional<Spread> spread;
  std::optional<Table> table;
  /// A slice sorts the elements that its items have stored, on its mirror, before it commits them.
  std::optional<SortedResult> sorted;
  bool hasGroups = false;  ///< A whole group of threads can take each item: see LaunchHeader::groups.

  /// See LaunchHeader::idleThreads.
  [[nodiscard]] bool mayIdleThreads() const { return hasLoops || usesCalls; }
  [[nodiscard]] uint32_t callStackBytes() const {
    return recurses && !recursesInLoops ? kCallStackBytes + kCallStackReserve : 0;
  }
};

}  // namespace sunda
