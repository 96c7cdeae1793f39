// Three things happen on a device later than the program says, or not at all: a reference reaches the heap after the
// item has ended, a mirror's atomic additions are merged at its commit, and a volatile among the arguments is read
// once. Each is allowed only where the item cannot tell, and no other thread can through what the item publishes.
#include <algorithm>

#include "bytecode/linking.h"
#include "passes/loops.h"
#include "passes/passes.h"

namespace sunda::passes {
namespace {

using namespace ir;

bool isDeferred(const Node& node) {
  return node.op == Op::Store && node.memory == Type::Reference && node.holder()->stamp.heap;
}

bool couldObserve(const Node& later, const Node& store) {
  if (later.op == Op::Load) return mayAlias(later, store);
  return later.op == Op::AtomicAdd || later.op == Op::CompareAndSet || (later.op == Op::Store && later.isVolatile);
}

bool isObservedLater(const Program& program, const Function& function, const Node& store) {
  bool observed = false;
  auto check = [&](const Node& node) { observed = observed || couldObserve(node, store); };
  const auto later = reachableFrom(store.block);
  bool passed = false;
  bool calls = function.role == Function::Role::Callee;
  function.forEachNode([&](const Node& node) {
    if (later.contains(node.block) || (passed && node.block == store.block)) {
      check(node);
      calls = calls || node.op == Op::Call;
    }
    passed = passed || &node == &store;
  });
  for (const auto& other : program.functions) {
    if (calls && (other.get() != &function || function.role == Function::Role::Callee)) other->forEachNode(check);
  }
  return observed;
}

bool canMerge(const Program& program, Node& addition) {
  bool merges = true;
  program.forEachNode([&](Node& node) {
    node.forEachOperand([&](const Node* operand) { merges = merges && operand != &addition; });
    // An atomic array's elements are private to it, and its other methods' accesses are volatile.
    const bool plain = (node.op == Op::Load || node.op == Op::Store) && node.field && node.field == addition.field;
    merges = merges && node.op != Op::Snapshot && !(plain && node.holder()->stamp.heap);
  });
  return merges;
}

bool isWaitedOn(const ControlFlow& flow, const Node& snapshot) {
  const Loop* loop = flow.loopOf(snapshot.block);
  return loop && !findCounter(flow, *loop);
}

}  // namespace

std::optional<std::string> findEffect(const Program& program) {
  std::optional<std::string> effect;
  program.forEachNode([&](const Node& node) {
    if (node.op == Op::Random) effect = "a random number generator";
    if (!node.writesMemory() || (node.holder()->stamp.arena && !node.holder()->stamp.heap)) return;
    const Method* method = node.position.method;
    if (method == nullptr) {
      effect = "one of its functions";
    } else if (!method->owner->name.starts_with("java/util/stream/Sunda")) {
      effect = displayName(*method);
    }
  });
  return effect;
}

std::vector<Refusal> checkOrdering(Program& program) {
  std::vector<Refusal> refusals;
  for (const auto& function : program.functions) {
    const ControlFlow flow(*function);
    function->forEachNode([&](Node& node) {
      if (isDeferred(node) && isObservedLater(program, *function, node)) {
        refusals.push_back({node.position, Reason::ReferenceStore, "stores a reference that it may read again"});
      } else if (node.op == Op::AtomicAdd && !program.capabilities.sharedAtomics && !canMerge(program, node)) {
        refusals.push_back({node.position, Reason::Volatile, "depends on the order of atomic updates"});
      } else if (node.op == Op::Snapshot && isWaitedOn(flow, node)) {
        refusals.push_back({node.position, Reason::Volatile, "may wait for a volatile variable to change"});
      }
    });
  }
  return refusals;
}

}  // namespace sunda::passes
