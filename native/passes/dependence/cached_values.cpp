// Any number of items may fill a cell at once if each computes the same for it, does nothing else on the way, and
// afterwards cannot tell whether it did so itself. So the value may be a new object, like a map's view of its keys, if
// that never changes and items only read its fields.
#include "passes/dependence/cached_values.h"

#include <fmt/core.h>

#include <algorithm>

#include "bytecode/linking.h"

namespace sunda::passes {
namespace {

using namespace ir;

class Miss {
 public:
  /// `start` is the block that runs if the cell is empty.
  Miss(const Function& function, const ControlFlow& flow, const ItemInvariants& invariants, const Node& store,
       const Block* start)
      : function_(function), flow_(flow), invariants_(invariants), store_(store), start_(start) {}

  std::optional<CachedValue> run() {
    if (!findTest() || !findJoin() || !findRecipe() || !leavesNoTrace() || !hidesIdentity()) return std::nullopt;
    function_.forEachNode([&](const Node& node) {
      if (&node == load_ || (loadsCell(&node) && flow_.dominates(join_, node.block))) result_.loads.push_back(&node);
    });
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool contains(const Block* block) const { return block && flow_.dominates(start_, block); }
  [[nodiscard]] bool loadsCell(const Node* node) const { return node->op == Op::Load && samePlace(*node, store_); }

  [[nodiscard]] const Node* made() const {
    const Node* value = store_.in.back();
    return value->op == Op::New && contains(value->block) ? value : nullptr;
  }

  bool findTest() {
    if (start_->predecessors.size() != 1) return false;
    before_ = start_->predecessors.front();
    if (before_->terminator()->op != Op::Branch) return false;
    const Node* condition = before_->terminator()->in[0];
    const Node* test = condition->op == Op::Not ? condition->in[0] : condition;
    if (test->op != Op::Equal && test->op != Op::Less) return false;
    load_ = test->in[loadsCell(test->in[0]) ? 0 : 1];
    const Node* empty = test->in[load_ == test->in[0] ? 1 : 0];
    tests_ = {before_->terminator(), condition, test};
    // Zero and negative zero are equal.
    const bool missesIfEqual = test->op == Op::Equal && (before_->successors[0] == start_) == (condition == test);
    if (missesIfEqual && !isFloating(load_->type)) numbers_.emplace(load_, 0);
    result_.recipe = fmt::format("{} {} {} {} {}", nameOf(test->op), empty->id, load_ == test->in[0], condition == test,
                                 before_->successors[0] == start_);
    return loadsCell(load_) && (empty->isConstant() || empty == load_) && !load_->isVolatile;
  }

  /// A hit and a miss meet again with nothing to tell them apart but which of them computed the value.
  bool findJoin() {
    const Block* hit = before_->successors[before_->successors[0] == start_ ? 1 : 0];
    const bool passesOn = hit->predecessors.size() == 1 && hit->nodes.size() == 1 && hit->successors.size() == 1;
    join_ = passesOn ? hit->successors.front() : hit;
    if (join_->predecessors.size() != 2) return false;
    const size_t ofHit = join_->indexOfPredecessor(passesOn ? hit : before_);
    const Block* end = join_->predecessors[1 - ofHit];
    const bool isExact = widened(store_.memory) == store_.memory;
    return flow_.dominates(store_.block, end) && flow_.loopOf(store_.block) == flow_.loopOf(before_) &&
           std::ranges::all_of(join_->phis(), [&](const Node* phi) {
             return isExact && phi->in[ofHit] == load_ && phi->in[1 - ofHit] == store_.in.back();
           });
  }

  /// Adds the node to the recipe. False unless it depends on the cell's place and unchanging memory alone.
  bool describe(const Node* node) {
    if (node == store_.holder() || node == store_.index()) {
      result_.recipe += node == store_.holder() ? " holder" : " index";
      return true;
    }
    const bool isFloating = kindOf(node->op) == Kind::Floating;
    const auto [number, isNew] = numbers_.try_emplace(node, numbers_.size());
    result_.recipe += isFloating ? fmt::format(" #{}", node->id) : fmt::format(" v{}", number->second);
    if (isFloating || !isNew) return true;
    const bool isOwnFlow =
        contains(node->block) && (node == made() || node->op == Op::Phi || kindOf(node->op) == Kind::Terminates);
    const bool repeats = node->op == Op::Load ? invariants_.isUnchanged(*node) && !node->holder()->stamp.arena
                                              : dependsOnlyOnOperands(*node) && node->op != Op::Item;
    result_.recipe += fmt::format("={} {} {} {}", nameOf(node->op), nameOf(node->type), nameOf(node->memory),
                                  node->field ? node->field->offset : 0);
    return (isOwnFlow || repeats) && std::ranges::all_of(node->in, [&](const Node* each) { return describe(each); });
  }

  bool findRecipe() {
    std::vector<const Block*> blocks;
    std::ranges::copy_if(function_.blocks, std::back_inserter(blocks),
                         [&](const Block* each) { return contains(each); });
    for (const Block* block : blocks) {
      for (const Block* next : block->successors) {
        if (!contains(next) && next != join_) return false;
        result_.recipe += fmt::format(" b{}", std::ranges::find(blocks, next) - blocks.begin());
      }
      const auto isIdle = [&](const Node* node) {
        // An item that would throw on a miss must not get a hit instead.
        if (node->op == Op::Guard) return node->exit->reason == Reason::Arena || describe(node->in[0]);
        if (node->op == Op::Store && node->field && node->holder() == made()) return describe(node->in.back());
        return kindOf(node->op) != Kind::Acts || node->op == Op::Poll || node == &store_ || node == made();
      };
      if (block->terminator()->op == Op::Return || !describe(block->terminator()) ||
          !std::ranges::all_of(block->nodes, isIdle)) {
        return false;
      }
    }
    return describe(store_.in.back());
  }

  /// Whether what was first loaded from the cell is used, outside the miss, only to test it and to pass it on.
  [[nodiscard]] bool leavesNoTrace() const {
    bool traceless = true;
    const auto isTest = [&](const Node* node) { return std::ranges::count(tests_, node) > 0; };
    const auto tells = [&](const Node* node) { return node == load_ || isTest(node); };
    function_.forEachNode([&](const Node& node) {
      if (contains(node.block) || isTest(&node) || (node.op == Op::Phi && node.block == join_)) return;
      traceless = traceless && std::ranges::none_of(node.in, tells) && std::ranges::none_of(node.live, tells);
    });
    return traceless;
  }

  [[nodiscard]] bool hidesIdentity() const {
    if (!made()) return true;
    const Class& type = *made()->stamp.type;
    bool hides = !type.isArray() &&
                 std::ranges::all_of(instanceFields(type), [](const Field* each) { return each->flags.isFinal(); });
    for (std::vector<const Node*> names{made()}; hides && !names.empty();) {
      const Node* name = names.back();
      names.pop_back();
      function_.forEachNode([&](const Node& user) {
        if (std::ranges::count(user.in, name) == 0 || &user == &store_) return;
        if (user.op == Op::Refine || (user.op == Op::Phi && user.block == join_)) return names.push_back(&user);
        const bool initialises = user.op == Op::Store && contains(user.block) && user.in.back() != name;
        const bool reads =
            user.op == Op::Load || user.op == Op::ClassWord || (user.op == Op::Equal && user.in[1]->is(0));
        hides = hides && (initialises || reads || user.receiver() == name);
      });
    }
    return hides;
  }

  const Function& function_;
  const ControlFlow& flow_;
  const ItemInvariants& invariants_;
  const Node& store_;
  const Block* start_;
  const Block* before_ = nullptr;
  const Block* join_ = nullptr;
  const Node* load_ = nullptr;
  std::vector<const Node*> tests_;
  std::unordered_map<const Node*, size_t> numbers_;
  CachedValue result_;
};

}  // namespace

std::optional<CachedValue> findCachedValue(const Function& function, const ControlFlow& flow,
                                           const ItemInvariants& invariants, const Node& store) {
  if (store.followsDeferred || store.isVolatile) return std::nullopt;
  for (const Block* start = store.block; start; start = flow.dominatorOf(start)) {
    if (auto cached = Miss(function, flow, invariants, store, start).run()) return cached;
  }
  return std::nullopt;
}

}  // namespace sunda::passes
