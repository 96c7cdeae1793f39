#pragma once

#include <deque>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/graph.h"

namespace sunda::ir {

/// The front end gives each loop one way in, which is its header's first predecessor, and one way round.
struct Loop {
  Block* header = nullptr;
  Loop* parent = nullptr;
  std::vector<Loop*> children;
  std::vector<Block*> blocks;  ///< Those of inner loops too, in reverse post-order.
  std::unordered_set<const Block*> members;

  [[nodiscard]] Block* preheader() const { return header->predecessors.front(); }
  [[nodiscard]] Block* latch() const { return header->predecessors.back(); }
  [[nodiscard]] bool contains(const Block* block) const { return members.contains(block); }
  [[nodiscard]] bool contains(const Node* node) const { return contains(node->block); }

  template <class Visit>
  void forEachNode(const Visit& visit) const {
    for (const Block* block : blocks) {
      for (Node* node : block->nodes) visit(*node);
    }
  }
};

/// Dominators and loops, until the function's blocks or edges change.
class ControlFlow {
 public:
  explicit ControlFlow(Function& function);

  [[nodiscard]] bool dominates(const Block* a, const Block* b) const;
  /// The nearest other one; null for the entry.
  [[nodiscard]] const Block* dominatorOf(const Block* block) const { return facts_.at(block).dominator; }
  /// The innermost one; null outside loops.
  [[nodiscard]] Loop* loopOf(const Block* block) const { return facts_.at(block).loop; }
  /// Outer loops before those inside them.
  [[nodiscard]] std::deque<Loop>& loops() { return loops_; }
  [[nodiscard]] const std::deque<Loop>& loops() const { return loops_; }

 private:
  struct Facts {
    size_t order = 0;
    const Block* dominator = nullptr;
    Loop* loop = nullptr;
  };

  void findDominators(const Function& function);
  void addLoop(const Function& function, Block* header);

  std::unordered_map<const Block*, Facts> facts_;
  std::deque<Loop> loops_;
};

/// The blocks that can run after `block` has.
[[nodiscard]] std::unordered_set<const Block*> reachableFrom(const Block* block);

}  // namespace sunda::ir
