#include <algorithm>
#include <map>
#include <set>

#include "kernel/launch.h"
#include "options/optional_passes.h"
#include "passes/analysis/loops.h"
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
  } item, callee;
  for (const auto& function : program.functions) {
    Size& most = function->role == Function::Role::Callee ? callee : item;
    function->forEachNode([&](const Node& node) {
      if (!node.exit) return;
      const uint32_t receivers = node.receiver() ? 1 : 0;
      most.words = std::max<uint32_t>(most.words, kHeaderWords + node.live.size() + receivers);
      most.references =
          std::max<uint32_t>(most.references, std::ranges::count(node.live, Type::Reference, &Node::type) + receivers);
    });
  }
  const uint32_t partials = info.foldWords > 0 ? 2 * (kHeaderWords + info.foldWords) : 0;
  const uint32_t arena = info.usesArena ? kHeaderWords + sizeof(ArenaHeader) / sizeof(uint64_t) : 0;
  info.recordWords = item.words + kCallDepth * callee.words + partials + arena;
  info.recordReferences = item.references + kCallDepth * callee.references;
}

std::optional<uint64_t> mostArenaBytes(Program& program) {
  uint64_t bytes = 0;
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

void suggestConstants(Program& program, Function& function) {
  function.forEachNode([&](const Node& node) {
    if ((node.op == Op::Div || node.op == Op::Rem) && !isFloating(node.type)) suggestFixing(program.info, node.in[1]);
  });
  const ControlFlow flow(function);
  for (const Loop& loop : flow.loops()) {
    const auto counted = loop.children.empty() ? findCounter(flow, loop) : std::nullopt;
    if (counted) suggestFixing(program.info, counted->limit);
  }
  program.info.hasLoops = program.info.hasLoops || !flow.loops().empty();
}

std::optional<uint32_t> certainExit(const Program& program) {
  const Node* chosen = nullptr;
  bool returns = false;
  program.functions.front()->forEachNode([&](const Node& node) {
    returns = returns || node.op == Op::Return;
    if (node.op == Op::Exit && (!chosen || isLearnable(node.exit->reason) || chosen->exit->reason <= Reason::Throw))
      chosen = &node;
  });
  return returns || !chosen || program.info.hasLoops ? std::nullopt : std::optional<uint32_t>(chosen->value);
}

bool recursesOnlyDirectly(const Program& program) {
  std::set<std::pair<const Function*, const Function*>> calls;
  for (const auto& function : program.functions) {
    function->forEachNode([&](const Node& node) {
      if (node.op == Op::Call) calls.emplace(function.get(), node.callee);
    });
  }
  const bool recurses = std::erase_if(calls, [](const auto& call) { return call.first == call.second; }) > 0;
  for (size_t before = SIZE_MAX; before != calls.size();) {
    before = calls.size();
    std::set<const Function*> callers;
    for (const auto& call : calls) callers.insert(call.first);
    std::erase_if(calls, [&](const auto& call) { return !callers.contains(call.second); });
  }
  return recurses && calls.empty();
}

}  // namespace

void describe(Program& program) {
  KernelInfo& info = program.info;
  program.forEachNode([&](const Node& node) {
    info.usesArena = info.usesArena || node.op == Op::ArenaHas;
    info.usesCalls = info.usesCalls || node.op == Op::Call;
  });
  info.hasLoops = info.usesCalls;
  info.recursesInLoops =
      program.capabilities.spreads && isEnabled(OptionalPass::RecursionToLoop) && recursesOnlyDirectly(program);
  for (const auto& function : program.functions) suggestConstants(program, *function);
  numberExits(program);
  extendHandlers(program);
  sizeRecords(program);
  if (info.usesArena) info.mostArenaBytes = mostArenaBytes(program);
  assignSlots(program);
  info.certainExit = certainExit(program);
}

}  // namespace sunda::passes
