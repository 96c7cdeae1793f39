#include <algorithm>
#include <map>
#include <set>

#include "kernel/launch.h"
#include "options/optional_passes.h"
#include "passes/analysis/loops.h"
#include "passes/analysis/windows.h"
#include "passes/pipeline.h"

namespace sunda::passes {
namespace {

using namespace ir;

constexpr uint32_t kHeaderWords = sizeof(RecordHeader) / sizeof(uint64_t);
/// A launch's parameters may take 4 KB.
constexpr uint32_t kMostSlots = (4096 - sizeof(LaunchHeader)) / sizeof(uint64_t);

void numberExits(Program& program) {
  KernelInfo& info = program.info;
  std::map<const State*, uint32_t> states;
  std::map<const Exit*, uint32_t> exits;
  program.forEachNode([&](Node& node) {
    if (!node.exit) return;
    const auto [state, isNewState] = states.try_emplace(node.state.get(), info.states.size());
    if (isNewState) info.states.push_back(*node.state);
    const auto [exit, isNewExit] = exits.try_emplace(node.exit.get(), info.exits.size());
    node.value = exit->second;
    if (!isNewExit) return;
    info.exits.emplace_back(*node.exit).state = state->second;
    if (node.receiver()) info.exits.back().receiverWord = node.live.size();
  });
}

/// A callee does not know its callers' handlers.
void extendHandlers(Program& program) {
  bool callerCatches = false;
  program.forEachNode(
      [&](const Node& node) { callerCatches = callerCatches || (node.op == Op::Call && node.exit->mayBeCaught); });
  for (const auto& function : program.functions) {
    if (!callerCatches || function->role != Function::Role::Callee) continue;
    function->forEachNode([&](const Node& node) {
      if (node.exit) program.info.exits[node.value].mayBeCaught = true;
    });
  }
}

void sizeRecords(Program& program) {
  KernelInfo& info = program.info;
  struct Size {
    uint32_t words = 0;
    uint32_t references = 0;
  } item, callee, callees;
  for (const auto& function : program.functions) {
    Size most;
    function->forEachNode([&](const Node& node) {
      if (!node.exit) return;
      const uint32_t receivers = node.receiver() ? 1 : 0;
      most.words = std::max<uint32_t>(most.words, kHeaderWords + node.live.size() + receivers);
      most.references =
          std::max<uint32_t>(most.references, std::ranges::count(node.live, Type::Reference, &Node::type) + receivers);
    });
    Size& largest = function->role == Function::Role::Callee ? callee : item;
    largest = {std::max(largest.words, most.words), std::max(largest.references, most.references)};
    if (&largest == &callee) callees = {callees.words + most.words, callees.references + most.references};
  }
  if (info.recurses)
    callees = {kCallDepth * callee.words + callees.words, kCallDepth * callee.references + callees.references};
  const uint32_t partials = info.foldWords > 0 ? 2 * (kHeaderWords + info.foldWords) : 0;
  const uint32_t arena = info.usesArena ? kHeaderWords + sizeof(ArenaHeader) / sizeof(uint64_t) : 0;
  info.recordWords = item.words + callees.words + partials + arena;
  info.recordReferences = item.references + callees.references;
}

std::optional<uint64_t> mostArenaBytes(Program& program) {
  uint64_t bytes = program.info.rereadsStores ? IndexedStore::kTableBytes : 0;
  bool isBounded = true;
  for (const auto& function : program.functions) {
    if (function->role == Function::Role::Group) continue;
    const ControlFlow flow(*function);
    function->forEachNode([&](const Node& node) {
      if (node.op != Op::ArenaHas) return;
      const bool repeats = function->role == Function::Role::Callee || flow.loopOf(node.block) != nullptr;
      isBounded = isBounded && !repeats && node.in[0]->op == Op::Constant && node.in[0]->value >= 0;
      if (isBounded) bytes += node.in[0]->value;
    });
  }
  return isBounded ? std::optional(bytes) : std::nullopt;
}

void assignSlots(Program& program) {
  KernelInfo& info = program.info;
  program.forEachNode([&](Node& node) {
    node.forEachOperand([&](const Node* operand) {
      if (operand->op != Op::Argument) return;
      int32_t& slot = info.arguments.at(operand->value).slot;
      if (slot < 0) slot = static_cast<int32_t>(info.slots++);
    });
  });
  if (info.slots > kMostSlots) throw Declined("the kernel reads too many different fields");
}

void suggestFixing(KernelInfo& info, const Node* value, int depth = 3) {
  if (value->op == Op::Argument && value->type != Type::Reference) info.arguments.at(value->value).worthFixing = true;
  if (depth == 0 || kindOf(value->op) != Kind::Pure) return;
  for (const Node* operand : value->in) suggestFixing(info, operand, depth - 1);
}

/// Where a row starts does not change how long it is.
void suggestTrips(KernelInfo& info, const CountedLoop& counted) {
  Expansion trips = Expansion(counted.limit) - Expansion(counted.start());
  resolveMaxima(trips);
  const auto polynomial = trips.overArguments();
  if (!polynomial) return suggestFixing(info, counted.limit);
  for (const Polynomial::Term& term : polynomial->terms) {
    for (const uint32_t argument : term.arguments) info.arguments.at(argument).worthFixing = true;
  }
}

/// The exits at which all items end, unless a guard takes them sooner. None if an item can finish.
std::vector<const Node*> finalExits(const Program& program) {
  std::vector<const Node*> exits;
  if (program.functions.front()->returns()) return exits;
  program.forEachNode([&](const Node& node) {
    // Where a tile or a group declines, the item runs again alone.
    if (node.op == Op::Exit && !node.exit->detail.empty()) exits.push_back(&node);
  });
  return exits;
}

bool defersAlways(Function& item) {
  const ControlFlow flow(item);
  std::vector<const Block*> defers;
  std::vector<const Block*> returns;
  item.forEachNode([&](const Node& node) {
    if (node.isDeferred() && !node.holder()->stamp.arena) defers.push_back(node.block);
    if (node.op == Op::Return) returns.push_back(node.block);
  });
  return std::ranges::all_of(returns, [&](const Block* end) {
    return std::ranges::any_of(defers, [&](const Block* store) { return flow.dominates(store, end); });
  });
}

void findCertainExits(Program& program) {
  KernelInfo& info = program.info;
  info.exitsAlways = !program.functions.front()->returns();
  info.defersAlways = defersAlways(*program.functions.front());
  const Node* chosen = nullptr;
  bool keepsWork = false;
  for (const Node* node : finalExits(program)) {
    const Reason reason = node->exit->reason;
    if (!chosen || isLearnable(reason) || chosen->exit->reason <= Reason::Throw) chosen = node;
    keepsWork = keepsWork || (info.hasLoops && !node->state->frames.empty());
    if (info.warmUpExit || (reason != Reason::Uninitialised && reason != Reason::ThreadLocal)) continue;
    info.warmUpExit = info.exits.size();
    info.exits.emplace_back(*node->exit).state = info.states.size();
    info.states.emplace_back();
  }
  if (chosen && !keepsWork) info.certainExit = chosen->value;
}

/// A GPU reserves its stack for all threads that it can hold, and has no atomics for it.
uint64_t stackArenaBytes(const Program& program) {
  constexpr uint64_t kMostBytes = 12 << 10;
  constexpr uint64_t kUnit = 128;
  const KernelInfo& info = program.info;
  const uint64_t bytes = std::min(arenaBytesFor(info.likelyArenaBytes), info.mostArenaBytes.value_or(UINT64_MAX));
  bool can = program.capabilities.spreads && info.usesArena && bytes <= kMostBytes && info.callStackBytes() == 0;
  program.forEachNode([&](const Node& node) {
    const bool isAtomic = node.accessesMemory() && (node.isVolatile || (node.op != Op::Load && node.op != Op::Store));
    can = can && !(isAtomic && node.holder()->stamp.arena);
  });
  return can ? (bytes + kUnit - 1) / kUnit * kUnit : 0;
}

/// Finds the temporaries that are never stored anywhere.
void markScratch(Program& program) {
  std::multimap<const Node*, const Node*> sources;
  std::vector<const Node*> pending;
  program.forEachNode([&](const Node& node) {
    if (node.op == Op::Store && node.memory == Type::Reference) pending.push_back(node.in.back());
    if (node.isChoice() || node.op == Op::Refine || node.op == Op::Temporary || node.op == Op::Evacuate) {
      for (const Node* operand : node.in) sources.emplace(&node, operand);
    }
    if (node.op != Op::Call) return;
    node.callee->forEachNode([&](const Node& inner) {
      if (inner.op == Op::Parameter) sources.emplace(&inner, node.in.at(inner.value));
      if (inner.op == Op::Return && !inner.in.empty()) sources.emplace(&node, inner.in[0]);
    });
  });
  program.info.arenaHoldsReferences = !pending.empty();
  std::set<const Node*> stored;
  while (!pending.empty()) {
    const Node* value = pending.back();
    pending.pop_back();
    if (!stored.insert(value).second) continue;
    for (auto [each, end] = sources.equal_range(value); each != end; ++each) pending.push_back(each->second);
  }
  program.forEachNode([&](Node& node) { node.isScratch = node.op == Op::New && !stored.contains(&node); });
}

}  // namespace

void describeCalls(Program& program) {
  std::set<std::pair<const Function*, const Function*>> calls;
  for (const auto& function : program.functions) {
    function->forEachNode([&](const Node& node) {
      if (node.op == Op::Call) calls.emplace(function.get(), node.callee);
    });
  }
  for (size_t before = SIZE_MAX; before != calls.size();) {
    before = calls.size();
    std::set<const Function*> callers;
    for (const auto& call : calls) callers.insert(call.first);
    std::erase_if(calls, [&](const auto& call) { return !callers.contains(call.second); });
  }
  KernelInfo& info = program.info;
  info.recurses = !calls.empty();
  info.recursesInLoops = info.recurses && program.capabilities.spreads && isEnabled(OptionalPass::RecursionToLoop);
  program.forEachNode([&](Node& node) {
    if (node.op == Op::StackHasRoom && !info.recurses) node.replacement = program.pool->constant(Type::Boolean, 1);
  });
  for (const auto& function : program.functions) function->applyReplacements();
}

void suggestConstants(Program& program) {
  // So much code spends little of its time in any one loop, and takes a second or more to compile again.
  constexpr int kMostGuards = 400;
  int guards = 0;
  program.forEachNode([&](const Node& node) { guards += node.op == Op::Guard ? 1 : 0; });
  if (guards > kMostGuards) return;
  program.forEachNode([&](const Node& node) {
    if ((node.op == Op::Div || node.op == Op::Rem) && !isFloating(node.type)) suggestFixing(program.info, node.in[1]);
  });
  for (const auto& function : program.functions) {
    const ControlFlow flow(*function);
    for (const Loop& loop : flow.loops()) {
      if (const auto counted = loop.children.empty() ? findCounter(flow, loop) : std::nullopt)
        suggestTrips(program.info, *counted);
    }
  }
}

void describe(Program& program) {
  KernelInfo& info = program.info;
  program.forEachNode([&](const Node& node) {
    info.usesArena = info.usesArena || node.op == Op::ArenaHas;
    info.usesCalls = info.usesCalls || node.op == Op::Call;
    info.drawsRandomBits = info.drawsRandomBits || node.op == Op::Random;
  });
  info.hasLoops = info.recurses;
  info.rereadsStores = info.rereadsStores && info.usesArena;
  for (const auto& function : program.functions)
    info.hasLoops = info.hasLoops || !ControlFlow(*function).loops().empty();
  numberExits(program);
  extendHandlers(program);
  sizeRecords(program);
  if (info.usesArena) info.mostArenaBytes = mostArenaBytes(program);
  info.stackArenaBytes = stackArenaBytes(program);
  markScratch(program);
  assignSlots(program);
  findCertainExits(program);
}

}  // namespace sunda::passes
