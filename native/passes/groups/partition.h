// Parts the body of a loop in two. The parallel part depends on no other iteration, so each thread of a group can do it
// for an iteration of its own. The serial part is all else: what the loop carries, and the memory that iterations
// share.
#pragma once

#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "passes/analysis/loops.h"
#include "passes/dependence/dependence.h"

namespace sunda::passes {

/// For a function in which no edge leads from a branch to a merge.
class Partition {
 public:
  /// An access that is taken not to touch what a store does: see `separate`.
  struct Separation {
    ir::Node* access;
    ir::Node* store;
  };

  Partition(const ir::ControlFlow& flow, const ir::Loop& loop, const CountedLoop& counted);

  [[nodiscard]] bool isSerial(const ir::Node* node) const { return serial_.contains(node); }
  /// Whether a serial branch or loop decides if it runs.
  [[nodiscard]] bool isSerial(const ir::Block* block) const { return serialBlocks_.contains(block); }
  /// Where the parallel part goes on after such a block, or after a serial branch.
  [[nodiscard]] ir::Block* parallelAfter(const ir::Block* block) const;
  /// Where the serial part can go straight from this block, since all in between is parallel. Null if there is none.
  [[nodiscard]] ir::Block* skipFrom(const ir::Block* block) const;
  /// The blocks in between.
  [[nodiscard]] std::vector<ir::Block*> between(const ir::Block* from, const ir::Block* to) const;
  /// Roughly the instructions of the parallel part that differ between iterations.
  [[nodiscard]] size_t parallelWork() const;
  /// Those that are needed, as one of the two is parallel.
  [[nodiscard]] std::vector<Separation> separations() const;
  /// Of each parallel store. None may be zero.
  [[nodiscard]] std::vector<Expansion> strides() const;
  /// For the nodes of a guard that has been put before `access`.
  void adopt(const std::vector<ir::Node*>& nodes, const ir::Node& access);

  const ir::Loop& loop;
  const CountedLoop counted;
  const Invariants invariants;

 private:
  void findPostDominators();
  void relateAccesses();
  void relate(ir::Node& store, ir::Node& access);
  [[nodiscard]] std::optional<Line> lineOf(const ir::Node& access) const;
  [[nodiscard]] bool mustBeSerial(const ir::Node& node) const;
  [[nodiscard]] ir::Block* joinOf(const ir::Block* block) const;
  [[nodiscard]] const ir::Loop* childWith(const ir::Block* block) const;
  void makeSerial(const ir::Block* from);
  void propagate();

  const ir::ControlFlow& flow_;
  std::unordered_map<const ir::Block*, ir::Block*> postDominator_;  ///< The nearest, on the ways to the latch.
  std::unordered_set<const ir::Node*> serial_;
  std::unordered_set<const ir::Block*> serialBlocks_;
  std::unordered_multimap<const ir::Node*, const ir::Node*> ties_;  ///< Accesses that must be in the same part.
  std::vector<Separation> separations_;
  bool hasSerialExit_ = false;
};

}  // namespace sunda::passes
