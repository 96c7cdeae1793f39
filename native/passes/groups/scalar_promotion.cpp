// Keeps a cell that a loop updates again and again in a register, and stores it once when the loop ends. No exit needs
// it in memory, since the slice is dropped at any.
#include <algorithm>
#include <ranges>

#include "passes/groups/group_passes.h"
#include "passes/groups/separation.h"
#include "passes/transform/cloning.h"
#include "passes/transform/variable.h"

namespace sunda::passes {
namespace {

using namespace ir;

constexpr size_t kMostGuards = 48;

struct Accesses {
  std::vector<Node*> own;
  std::vector<Node*> others;  ///< That may be to the cell.
};

std::optional<Accesses> accessesTo(const Node& store, const Loop& loop, const Invariants& invariants) {
  const bool isWide = store.memory == widened(store.memory) && store.memory != Type::Reference;
  if (store.op != Op::Store || !isWide || store.followsDeferred || !invariants.contains(store.holder()) ||
      (store.index() && !invariants.contains(store.index()))) {
    return std::nullopt;
  }
  Accesses found;
  bool isPlain = true;
  loop.forEachNode([&](Node& access) {
    if (!access.accessesMemory() || !mayAlias(access, store)) return;
    const bool isOwn = isSameValue(access.holder(), store.holder(), invariants) &&
                       (!store.index() || isSameValue(access.index(), store.index(), invariants));
    (isOwn ? found.own : found.others).push_back(&access);
    isPlain =
        isPlain && (isOwn ? !access.followsDeferred && !access.nullGivesZero : canSeparate(access, store, invariants));
  });
  const bool isRead = std::ranges::count(found.own, Op::Load, &Node::op) > 0;
  return isPlain && isRead && found.others.size() <= kMostGuards ? std::optional(found) : std::nullopt;
}

void promote(Function& function, const Loop& loop, const Invariants& invariants, const Node& store,
             const Accesses& accesses) {
  Speculation ahead(function, splitEdge(function, loop.preheader(), loop.header),
                    [&](const Node* node) { return !loop.contains(node); });
  for (Node* other : accesses.others) separate(*other, store, invariants, ahead);
  Node* load = function.pool.copy(**std::ranges::find(accesses.own, Op::Load, &Node::op));
  load->in.assign(store.in.begin(), store.in.end() - 1);
  Node* first = ahead.hoist(load);

  Variable cell(function, load->type);
  cell.assign(ahead.ir.block, first);
  for (const Node* access : accesses.own) {
    if (access->op == Op::Store) cell.assign(access->block, access->in.back());
  }
  const Node* previous = nullptr;
  for (Node* access : accesses.own) {
    if (previous && previous->block != access->block) previous = nullptr;
    if (access->op == Op::Store) {
      previous = access;
    } else {
      access->replacement = previous ? previous->in.back() : cell.atStart(access->block);
    }
  }
  for (Block* block : loop.blocks) {
    for (Block* after : std::vector(block->successors)) {
      if (loop.contains(after)) continue;
      Node* last = Builder(function, splitEdge(function, block, after)).append(function.pool.copy(store));
      last->in = first->in;
      last->in.push_back(cell.atEnd(block));
    }
  }
  for (Node* access : accesses.own) {
    if (access->op == Op::Store) std::erase(access->block->nodes, access);
  }
  function.applyReplacements();
}

}  // namespace

bool promoteCell(Function& function) {
  const ControlFlow flow(function);
  for (const Loop& loop : flow.loops()) {
    const Invariants invariants(loop);
    for (const Block* block : loop.blocks) {
      for (const Node* store : block->nodes) {
        const auto accesses = store->op == Op::Store ? accessesTo(*store, loop, invariants) : std::nullopt;
        if (!accesses) continue;
        promote(function, loop, invariants, *store, *accesses);
        return true;
      }
    }
  }
  return false;
}

}  // namespace sunda::passes
