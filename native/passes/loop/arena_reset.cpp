// An item's arena is never collected, so a loop that makes a temporary in each iteration would fill it. Where nothing
// that an iteration makes can reach the next, the next gets the same room again.
#include <algorithm>
#include <set>

#include "ir/builder.h"
#include "ir/control_flow.h"
#include "passes/loop/loop_passes.h"

namespace sunda::passes {
namespace {

using namespace ir;

/// What one iteration does to the arena, in the loop and in all that it calls.
class Iteration {
 public:
  explicit Iteration(const Loop& loop) : loop_(loop) {
    loop.forEachNode([&](const Node& node) { see(node, false); });
  }

  bool allocates = false;
  /// A reference outlives it through a phi of the header, in an object that is older, or as a deferred store.
  bool keeps = false;

 private:
  void see(const Node& node, bool inCallee) {
    allocates = allocates || node.op == Op::New;
    if (node.op == Op::Phi && node.block == loop_.header && node.stamp.arena) keeps = true;
    if (node.op == Op::Store && (node.memory == Type::Reference || node.followsDeferred)) {
      const Node* holder = node.holder();
      keeps = keeps || holder->op != Op::New || !(inCallee || loop_.contains(holder));
    }
    if (node.op == Op::Call && called_.insert(node.callee).second)
      node.callee->forEachNode([&](const Node& inner) { see(inner, true); });
  }

  const Loop& loop_;
  std::set<const Function*> called_;
};

}  // namespace

void resetArenaInLoops(Function& function) {
  const ControlFlow flow(function);
  for (const Loop& loop : flow.loops()) {
    const Iteration iteration(loop);
    if (!iteration.allocates || iteration.keeps) continue;
    Node* mark = Builder(function, loop.preheader()).append(Op::ArenaMark, Type::Long);
    Builder(function, loop.latch()).append(Op::ArenaRelease, Type::Void, {mark});
  }
}

}  // namespace sunda::passes
