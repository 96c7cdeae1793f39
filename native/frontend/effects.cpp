#include "frontend/effects.h"

#include "bytecode/linking.h"
#include "passes/dependence/dependence.h"
#include "passes/dependence/ordering.h"

namespace sunda::frontend {
namespace {

using ir::Node;

void keepOrder(KernelInfo& info, const BytecodePosition& store, const char* construct) {
  info.dependences.unproved = info.exits.size();
  info.states.emplace_back();
  info.exits.push_back({.reason = Reason::Overlap, .cause = store, .detail = construct});
}

/// What an item gets out of its own collections is most likely its own too, and it can exit if not. Throws Retry,
/// unless that has been tried.
void expectTemporaries(Compilation& unit) {
  auto& stores = unit.facts.promptStores;
  const size_t known = stores.size();
  unit.program.forEachNode([&](const Node& node) {
    if (node.op == ir::Op::Store && node.holder()->stamp.heap && node.holder()->stamp.arena)
      stores.emplace(node.position, passes::kShowsOrder);
  });
  if (stores.size() == known) return;
  unit.facts.loops.clear();  // Some of their effects no longer count.
  throw Retry{};
}

SortedResult sortedResultOf(const Compilation& unit) {
  if (!unit.options.capabilities.spreads) throw Declined("only a GPU sorts numbers");
  SortedResult result;
  unit.program.forEachNode([&](const Node& node) {
    if (passes::fillsResult(unit.program, node))
      result = {static_cast<uint32_t>(node.holder()->value), node.in.back()->type};
  });
  if (result.type == Type::Void) throw std::logic_error("a sort stores no number");
  return result;
}

[[noreturn]] void decline(const std::string& effect) {
  throw Declined("its terminal operation could show the order of the items' effects, such as " + effect);
}

}  // namespace

bool asks(Classes& classes, Object work, std::string_view wish) {
  const Field* field = resolveField(classes.classOf(work), wish, "Z");
  return field != nullptr && classes.primitiveIn(work, *field) != 0;
}

bool writesProgramsMemory(const ir::Program& program, const passes::Places& places, const Node& node) {
  return node.writesMemory() && places.mayBeInHeap(node.holder()) && !passes::fillsResult(program, node);
}

void checkEffects(Compilation& unit, Object work) {
  auto& afterExits = unit.facts.writesAfterExits;
  const size_t known = afterExits.size();
  afterExits.merge(findWritesAfterExits(unit));
  if (afterExits.size() > known) throw Retry{};

  const passes::Places places(unit.program);
  const Node* write = nullptr;
  bool draws = false;
  bool writesAtOnce = false;
  unit.program.forEachNode([&](const Node& node) {
    draws = draws || node.op == ir::Op::Random;
    if (!writesProgramsMemory(unit.program, places, node)) return;
    writesAtOnce = writesAtOnce || !node.isDeferred();
    if (!passes::isTally(node)) write = &node;
  });
  if (write != nullptr && asks(unit.classes, work, "forbidsWrites")) {
    if (write->holder()->stamp.arena) expectTemporaries(unit);
    decline("a store in " + displayName(*write->position.method));
  }
  if (draws && asks(unit.classes, work, "runsItemsAgain")) decline("drawing a random number");
  const Field* later = resolveField(unit.classes.classOf(work), "laterOperation", "Ljava/lang/Object;");
  if (Object operation = later != nullptr ? unit.classes.referenceIn(work, *later) : nullptr) {
    if (const auto store = findWriteByOperation(unit, operation))
      decline("a load of what " + displayName(*store->method) + " stores");
  }

  KernelInfo& info = unit.program.info;
  if (asks(unit.classes, work, "sortsResult")) info.sorted = sortedResultOf(unit);
  info.hasEffects = write != nullptr;
  info.isRepeatable = !writesAtOnce && !draws;
  if (!afterExits.empty()) {
    keepOrder(info, afterExits.begin()->second, "stores, after an exit, where another item may load");
  } else if (write != nullptr && asks(unit.classes, work, "keepsOrder")) {
    keepOrder(info, write->position, "stores in a pool of one thread");
  }
}

}  // namespace sunda::frontend
