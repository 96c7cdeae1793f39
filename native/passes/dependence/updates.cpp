#include "passes/dependence/updates.h"

#include <algorithm>
#include <array>

#include "ir/builder.h"
#include "passes/dependence/cached_values.h"
#include "passes/transform/cloning.h"

namespace sunda::passes {
namespace {

using namespace ir;

bool isEffect(const Node* node) {
  return kindOf(node->op) == Kind::Acts && node->op != Op::Guard && node->op != Op::Poll;
}

bool loadsCellOf(const Node* load, const Node& store) {
  return load->op == Op::Load && samePlace(*load, store) && !load->isVolatile;
}

/// Whether no path from `first`, which dominates `last`, has an effect before it gets there. Null is the entry.
bool isQuietBetween(const Node* first, const Node& last) {
  std::unordered_set<const Block*> seen;
  for (std::vector<std::pair<const Block*, const Node*>> pending{{last.block, &last}}; !pending.empty();) {
    const auto [block, end] = pending.back();
    pending.pop_back();
    const auto to = std::ranges::find(block->nodes, end);
    const auto from = std::find(block->nodes.begin(), to, first);
    if (std::any_of(from == to ? block->nodes.begin() : from, to, isEffect)) return false;
    if (from != to) continue;
    for (const Block* before : block->predecessors) {
      if (seen.insert(before).second) pending.emplace_back(before, nullptr);
    }
  }
  return true;
}

/// The branch that decides on the store and on nothing else.
const Node* branchAround(const Node& store) {
  const Block* block = store.block;
  const auto isIdle = [&](const Node* node) {
    return node == &store || node->op == Op::Jump || node->op == Op::ArenaHas || kindOf(node->op) == Kind::Pure ||
           (node->op == Op::Guard && node->exit->reason == Reason::Arena);
  };
  if (block->predecessors.size() != 1 || !std::ranges::all_of(block->nodes, isIdle)) return nullptr;
  const Block* before = block->predecessors.front();
  if (before->terminator()->op != Op::Branch) return nullptr;
  const Block* other = before->successors[before->successors[0] == block ? 1 : 0];
  const Block* join = block->successors.front();
  const bool rejoins = other == join || (other->nodes.size() == 1 && other->successors == block->successors);
  return rejoins && join->phis().empty() ? before->terminator() : nullptr;
}

}  // namespace

Updates::Updates(Program& program, Function& function)
    : program_(program), function_(function), flow_(function), invariants_(program) {
  function.forEachNode([&](Node& node) {
    for (const Node* operand : node.in) users_[operand].push_back(&node);
    for (const Node* value : node.live) recorders_[value].push_back(&node);
  });
}

bool Updates::isOnlyUser(const Node* value, const Node* user) const { return users_.at(value) == std::vector{user}; }

std::optional<Update> Updates::find(Node& write) const {
  if (write.op == Op::AtomicAdd && !users_.contains(&write) && !recorders_.contains(&write))
    return Update{&write, operationOf(static_cast<Merge>(write.value)), write.in.back()};
  if (write.op != Op::Store) return std::nullopt;
  if (auto update = findConditional(write)) return update;
  if (kindOf(write.in.back()->op) == Kind::Floating) return Update{&write, Op::Constant, write.in.back()};
  if (auto update = findOperation(write)) return update;
  return findCached(write);
}

/// Each such store has one Addend in each item. In place, the order would be lost at the first exit.
bool Updates::canAccumulate(const Node& store) const {
  return program_.capabilities.spreads && function_.role == Function::Role::Item && !flow_.loopOf(store.block) &&
         !store.holder()->stamp.arena;
}

/// `cell += x`, `cell = Math.max(cell, x)` and their like.
std::optional<Update> Updates::findOperation(Node& store) const {
  if (store.isVolatile || store.isDeferred() || (isFloating(store.memory) && !canAccumulate(store)))
    return std::nullopt;
  const bool isNarrow = store.memory < Type::Int;
  std::vector<const Node*> chain{store.in.back()};
  if (!isOnlyUser(chain.back(), &store)) return std::nullopt;
  if (const Node* cast = chain.back(); isNarrow && cast->op == Op::Convert && cast->memory == store.memory) {
    if (!isOnlyUser(cast->in[0], cast)) return std::nullopt;
    chain.push_back(cast->in[0]);
  }
  const Node& operation = *chain.back();
  constexpr std::array kBitwise{Op::Add, Op::Sub, Op::And, Op::Or, Op::Xor};
  const bool chooses = operation.op == Op::Min || operation.op == Op::Max;
  if (chooses ? isNarrow || isFloating(store.memory) : std::ranges::count(kBitwise, operation.op) == 0)
    return std::nullopt;
  const bool subtracts = operation.op == Op::Sub;
  const size_t side = subtracts || loadsCellOf(operation.in[0], store) ? 0 : 1;
  const Node* load = chain.emplace_back(operation.in[side]);
  if (!loadsCellOf(load, store) || !isOnlyUser(load, &operation)) return std::nullopt;
  Update update{&store, subtracts ? Op::Add : operation.op, operation.in[1 - side], subtracts, {load}};
  return findExits(update, chain) ? std::optional(update) : std::nullopt;
}

/// `if (x > cell) cell = x`, and `if (!cell) cell = true`. The test may stay: a stale value only passes it needlessly.
std::optional<Update> Updates::findConditional(Node& store) const {
  const Node* branch = branchAround(store);
  if (!branch || store.isVolatile) return std::nullopt;
  bool storesIfTrue = branch->block->successors[0] == store.block;
  std::vector<const Node*> chain{branch->in[0]};
  if (!isOnlyUser(chain.back(), branch)) return std::nullopt;
  if (const Node* negation = chain.back(); negation->op == Op::Not) {
    if (!isOnlyUser(negation->in[0], negation)) return std::nullopt;
    chain.push_back(negation->in[0]);
    storesIfTrue = !storesIfTrue;
  }
  const Node& test = *chain.back();
  if (test.op != Op::Less && test.op != Op::Equal) return std::nullopt;
  const size_t side = loadsCellOf(test.in[0], store) ? 0 : 1;
  const Node* load = chain.emplace_back(test.in[side]);
  if (!loadsCellOf(load, store) || !isOnlyUser(load, &test)) return std::nullopt;

  Node* value = store.in.back();
  const Node* bound = test.in[1 - side];
  Update update{.store = &store, .operand = value, .loads = {load}};
  if (kindOf(value->op) != Kind::Floating || kindOf(bound->op) != Kind::Floating) {
    const bool isWhole = store.memory == Type::Int || store.memory == Type::Long;
    if (test.op != Op::Less || bound != value || !isWhole || store.isDeferred()) return std::nullopt;
    update.op = (side == 0) == storesIfTrue ? Op::Max : Op::Min;
  }
  return findExits(update, chain) ? std::optional(update) : std::nullopt;
}

std::optional<Update> Updates::findCached(Node& store) const {
  auto cached = findCachedValue(function_, flow_, invariants_, store);
  if (!cached) return std::nullopt;
  return Update{.store = &store, .loads = std::move(cached->loads), .recipe = std::move(cached->recipe)};
}

/// False if the item has an effect while it holds one of the values that come from the cell.
bool Updates::findExits(Update& update, const std::vector<const Node*>& values) const {
  const Node* load = update.loads.front();
  for (const Node* value : values) {
    const auto found = recorders_.find(value);
    if (found != recorders_.end()) update.exits.insert(update.exits.end(), found->second.begin(), found->second.end());
  }
  const auto isQuiet = [&](const Node* node) { return node->op != Op::Call && isQuietBetween(load, *node); };
  if (!isQuiet(update.store) || !std::ranges::all_of(update.exits, isQuiet)) return false;
  if (update.exits.empty()) return true;

  for (const Block* block = load->block; block && !update.earlier; block = flow_.dominatorOf(block)) {
    for (const Node* node : block->nodes) {
      if (node == load) break;
      if (node->op == Op::Guard || node->op == Op::Poll) update.earlier = node;
    }
  }
  return (update.earlier || function_.role == Function::Role::Item) && isQuietBetween(update.earlier, *load);
}

void Updates::rewrite(const Update& update) {
  for (Node* exit : update.exits) {
    exit->state = update.earlier ? update.earlier->state : std::make_shared<State>();
    exit->live = update.earlier ? update.earlier->live : std::vector<Node*>{};
  }
  Node& store = *update.store;
  Dependences& dependences = program_.info.dependences;
  if (update.op == Op::Constant && !update.loads.empty()) dependences.hasRacingLoads = true;
  if (store.op != Op::Store || update.op == Op::Constant) return;
  Block scratch;
  Builder ir(function_, &scratch);
  store.in.back() = update.subtracts ? ir.pure(Op::Neg, update.operand->type, {update.operand}) : update.operand;
  insertBefore(&store, scratch);
  store.op = update.accumulates() ? Op::Accumulate : Op::Update;
  store.value = update.accumulates() ? dependences.addends++ : static_cast<int64_t>(update.op);
  dependences.hasUpdates = true;
}

}  // namespace sunda::passes
