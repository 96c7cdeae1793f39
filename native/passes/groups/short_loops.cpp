// A short loop inside another, as over the dimensions of a point, is written out. Its cells then have places that the
// outer loop does not change, and its work can be parted between threads like the rest.
#include <algorithm>

#include "passes/groups/group_passes.h"
#include "passes/transform/cloning.h"
#include "passes/transform/speculation.h"

namespace sunda::passes {
namespace {

using namespace ir;

constexpr size_t kMostNodes = 400;

/// Makes the loop's blocks its first iteration, and gives the header of a loop for the others.
Block* peel(Function& function, const Loop& loop) {
  Block* latch = loop.latch();
  Block* entry = cloneLoop(function, loop);
  Block* rest = entry->successors.front();
  const std::vector<Node*> first = loop.header->phis();
  const std::vector<Node*> later = rest->phis();
  for (size_t i = 0; i < first.size(); i++) later[i]->in.front() = first[i]->in.back();
  loop.header->removePredecessor(latch);
  std::ranges::replace(latch->successors, loop.header, entry);
  entry->predecessors = {latch};
  std::erase_if(loop.header->nodes, [](const Node* node) { return node->op == Op::Poll; });
  return rest;
}

void writeOut(Function& function, const Loop& loop, const CountedLoop& counted, int64_t trips) {
  if (!counted.limit->isConstant()) {
    Speculation ahead(function, splitEdge(function, loop.preheader(), loop.header),
                      [&](const Node* node) { return !loop.contains(node); });
    Node* limit = ahead.ir.intConstant(counted.limit->likely);
    ahead.require(ahead.ir.test(Op::Equal, ahead.hoist(counted.limit), limit));
    std::ranges::replace(counted.comparison->in, counted.limit, limit);
  }
  Block* header = loop.header;
  for (int64_t trip = 0; trip < trips; trip++) header = peel(function, *ControlFlow(function).loopOf(header));
  const ControlFlow flow(function);
  const bool staysIfTrue = flow.loopOf(header)->contains(header->successors.front());
  header->terminator()->in[0] = Builder(function).truth(!staysIfTrue);
}

}  // namespace

bool writeOutShortLoop(Function& function) {
  const ControlFlow flow(function);
  for (const Loop& loop : flow.loops()) {
    const auto counted = loop.parent && loop.children.empty() ? findCounter(flow, loop) : std::nullopt;
    const auto trips = counted ? likelyTrips(*counted) : std::nullopt;
    if (!trips || *trips >= kFewestTrips || counted->testBlock != loop.header || !loop.contains(counted->comparison))
      continue;
    size_t nodes = 0;
    loop.forEachNode([&](const Node& /*node*/) { nodes++; });
    if (nodes * *trips > kMostNodes) continue;
    writeOut(function, loop, *counted, *trips);
    return true;
  }
  return false;
}

}  // namespace sunda::passes
