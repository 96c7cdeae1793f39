#include <algorithm>

#include "passes/analysis/item_invariants.h"
#include "passes/gpu/unroll_and_jam.h"
#include "passes/transform/cloning.h"
#include "passes/transform/speculation.h"

namespace sunda::passes {
namespace {

using namespace ir;

constexpr size_t kMostPlaces = 4;

bool isSame(const Node* a, const Node* b) {
  const bool repeats = a->op == Op::Load || dependsOnlyOnOperands(*a);
  return a == b || (repeats && a->op == b->op && a->type == b->type && a->memory == b->memory && a->field == b->field &&
                    a->nullGivesZero == b->nullGivesZero && std::ranges::equal(a->in, b->in, isSame));
}

/// An element that the point writes.
struct Place {
  const Node* store = nullptr;
  Expansion index;
  Node* initial = nullptr;  ///< A load of it at the top.

  /// How far the access is from it, if that is known.
  [[nodiscard]] std::optional<int64_t> distanceOf(const Node& access) const {
    return isSame(access.holder(), store->holder()) ? (Expansion(access.index()) - index).constant() : std::nullopt;
  }
};

class StoreSinking {
 public:
  StoreSinking(const Program& program, Function& point, Block* top)
      : point_(point), flow_(point), invariants_(program), top_(top) {
    point.forEachNode([&](Node& node) {
      if (node.accessesMemory() && node.index() && isBelowTop(node.block)) accesses_.push_back(&node);
    });
  }

  bool findPlaces() {
    for (const Node* store : accesses_) {
      if (store->op != Op::Store || placeOf(*store)) continue;
      places_.push_back({store, Expansion(store->index())});
      if (!invariants_.contains(store->holder()) || !invariants_.contains(places_.back().index)) return false;
    }
    const bool decided = std::ranges::all_of(accesses_, [&](const Node* access) {
      return std::ranges::all_of(places_, [&](const Place& place) {
        return !isSame(access->holder(), place.store->holder()) || place.distanceOf(*access);
      });
    });
    return decided && !places_.empty() && places_.size() <= kMostPlaces;
  }

  void run(Node* inside) {
    Speculation ahead(point_, top_,
                      [&](const Node* node) { return !node->block || flow_.dominates(node->block, top_); });
    for (Place& place : places_) {
      Node* load = point_.pool.make(Op::Load, widened(place.store->memory),
                                    {place.store->holder(), ahead.evaluate(place.index)});
      load->memory = place.store->memory;
      load->block = place.store->block;
      place.initial = ahead.hoist(load);
    }
    for (const Place& place : places_) promote(place);
    for (Block* block : std::vector(point_.blocks)) {
      if (results_.contains(block)) storeBeforeReturn(block, inside);
    }
    point_.applyReplacements();
  }

 private:
  struct Content {
    Node* value = nullptr;
    Node* stored = nullptr;
    Node* aliased = nullptr;  ///< Whether a load has turned out to be from its array.
  };

  [[nodiscard]] bool isBelowTop(const Block* block) const { return block != top_ && flow_.dominates(top_, block); }

  [[nodiscard]] const Place* placeOf(const Node& access) const {
    const auto found = std::ranges::find_if(places_, [&](const Place& each) { return each.distanceOf(access) == 0; });
    return found == places_.end() ? nullptr : &*found;
  }

  /// Appends the access, or what stands for it.
  void follow(Builder& ir, const Place& place, Node* access, Content& content) {
    const auto distance = place.distanceOf(*access);
    if (distance == 0 && access->op == Op::Store) {
      const bool narrows = access->memory != access->in.back()->type && access->memory != Type::Boolean;
      content.value = narrows ? ir.convert(access->in.back(), access->memory) : access->in.back();
      content.stored = ir.truth(true);
      return;
    }
    if (distance == 0) access->replacement = content.value;
    if (!distance && mayAlias(*access, *place.store)) {
      Node* same = ir.test(Op::Equal, access->holder(), place.initial->holder());
      // The first kind of test can leave a loop. The second cannot, but needs no branch there.
      if (invariants_.contains(access->holder())) {
        makeDecline(*ir.append(Op::Guard, Type::Void, {ir.negate(same)}));
      } else {
        content.aliased = ir.binary(Op::Or, content.aliased, same);
      }
    }
    ir.append(access);
  }

  /// Puts phis wherever paths meet, and leaves it to `simplify` to remove the needless ones.
  void promote(const Place& place) {
    Builder ir(point_);
    // For a point beyond the edge, only what the program loads is sure to be in the footprint.
    const bool isRead = std::ranges::any_of(
        accesses_, [&](const Node* each) { return each->op == Op::Load && place.distanceOf(*each) == 0; });
    Node* initial = isRead ? place.initial : ir.constant(place.initial->type, 0);
    std::unordered_map<const Block*, Content> atEnd{{top_, {initial, ir.truth(false), ir.truth(false)}}};
    std::vector<Content> phis;
    for (Block* block : point_.blocks) {
      if (!isBelowTop(block)) continue;
      ir.block = block;
      const bool joins = block->predecessors.size() > 1;
      if (joins) phis.push_back({ir.phi(place.initial->type), ir.phi(Type::Boolean), ir.phi(Type::Boolean)});
      Content content = joins ? phis.back() : atEnd.at(block->predecessors.front());
      for (Node* node : std::exchange(block->nodes, {})) {
        if (node->accessesMemory() && node->index()) {
          follow(ir, place, node, content);
        } else {
          ir.append(node);
        }
      }
      atEnd[block] = content;
      if (block->terminator()->op == Op::Return) results_[block].push_back(content);
    }
    for (const Content& phi : phis) {
      for (const Block* predecessor : phi.value->block->predecessors) {
        for (const auto part : {&Content::value, &Content::stored, &Content::aliased})
          (phi.*part)->in.push_back(atEnd.at(predecessor).*part);
      }
    }
  }

  void storeBeforeReturn(Block* block, Node* inside) {
    Builder ir(point_, block);
    block->nodes.pop_back();
    for (const Content& content : results_.at(block))
      makeDecline(*ir.append(Op::Guard, Type::Void, {ir.negate(content.aliased)}));
    for (size_t i = 0; i < places_.size(); i++) {
      const Node* load = places_[i].initial;
      const Content content = results_.at(block).at(i);
      Builder storing(point_, point_.addBlock());
      Block* after = point_.addBlock();
      ir.branch(ir.binary(Op::And, content.stored, inside), storing.block, after);
      storing.append(Op::Store, Type::Void, {load->holder(), load->index(), content.value})->memory = load->memory;
      storing.jump(after);
      ir.block = after;
    }
    ir.append(Op::Return, Type::Void, {ir.truth(true)});
  }

  Function& point_;
  const ControlFlow flow_;
  ItemInvariants invariants_;
  Block* top_;
  std::vector<Node*> accesses_;
  std::vector<Place> places_;
  std::unordered_map<const Block*, std::vector<Content>> results_;  ///< By place.
};

}  // namespace

bool sinkStores(const Program& program, Function& point, Block* top, Node* inside) {
  StoreSinking sinking(program, point, top);
  if (!sinking.findPlaces()) return false;
  sinking.run(inside);
  return true;
}

}  // namespace sunda::passes
