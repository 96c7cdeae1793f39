#include "passes/transform/variable.h"

#include "ir/builder.h"

namespace sunda::passes {

using namespace ir;

Node* Variable::atEnd(Block* block) {
  const auto assigned = atEnd_.find(block);
  return assigned != atEnd_.end() ? assigned->second : atStart(block);
}

Node* Variable::atStart(Block* block) {
  if (block->predecessors.size() == 1) return atEnd(block->predecessors.front());
  if (const auto known = phis_.find(block); known != phis_.end()) return known->second;
  Node* phi = phis_[block] = Builder(function_, block).phi(type_);
  phi->stamp = stamp_;
  for (Block* predecessor : block->predecessors) phi->in.push_back(atEnd(predecessor));
  return phi;
}

}  // namespace sunda::passes
