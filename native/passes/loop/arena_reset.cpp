// An item's arena is never collected, so a loop that makes a temporary in each iteration would fill it. Where nothing
// that an iteration makes can reach the next, the next gets the same room again.
#include <algorithm>

#include "ir/builder.h"
#include "ir/control_flow.h"
#include "passes/loop/loop_passes.h"

namespace sunda::passes {
namespace {

using namespace ir;

/// A reference outlives its iteration through a phi of the header, or in an object that is older.
bool keepsTemporaries(const Loop& loop, const Node& node) {
  if (node.op == Op::Phi) return node.block == loop.header && node.stamp.arena;
  if (node.op == Op::Call) return true;
  if (node.op != Op::Store || node.memory != Type::Reference) return false;
  return node.holder()->op != Op::New || !loop.contains(node.holder());
}

}  // namespace

void resetArenaInLoops(Function& function) {
  const ControlFlow flow(function);
  for (const Loop& loop : flow.loops()) {
    bool allocates = false;
    bool keeps = false;
    loop.forEachNode([&](const Node& node) {
      allocates = allocates || node.op == Op::New;
      keeps = keeps || keepsTemporaries(loop, node);
    });
    if (!allocates || keeps) continue;
    Node* mark = Builder(function, loop.preheader()).append(Op::ArenaMark, Type::Long);
    Builder(function, loop.latch()).append(Op::ArenaRelease, Type::Void, {mark});
  }
}

}  // namespace sunda::passes
