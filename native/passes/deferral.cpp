#include <algorithm>

#include "passes/cloning.h"
#include "passes/fixed.h"
#include "passes/jam.h"
#include "passes/speculation.h"

namespace sunda::passes {
namespace {

using namespace ir;

constexpr size_t kMostPlaces = 4;

bool isSame(const Node* a, const Node* b) {
  const bool repeats = a->op == Op::Load || dependsOnlyOnOperands(*a);
  return a == b || (repeats && a->op == b->op && a->type == b->type && a->memory == b->memory && a->field == b->field &&
                    a->nullGivesZero == b->nullGivesZero && std::ranges::equal(a->in, b->in, isSame));
}

/// An element that the cell writes.
struct Place {
  const Node* store = nullptr;
  Expansion index;
  Node* initial = nullptr;  ///< A load of it at the top.

  /// How far the access is from it, if that is known.
  [[nodiscard]] std::optional<int64_t> distanceOf(const Node& access) const {
    return isSame(access.holder(), store->holder()) ? (Expansion(access.index()) - index).constant() : std::nullopt;
  }
};

class Deferral {
 public:
  Deferral(Function& cell, Block* top) : cell_(cell), flow_(cell), top_(top) {
    cell.forEachNode([&](Node& node) {
      if (node.accessesMemory() && node.index() && isBelowTop(node.block)) accesses_.push_back(&node);
    });
  }

  bool findPlaces(const Program& program) {
    Fixed fixed(program);
    for (const Node* store : accesses_) {
      if (store->op != Op::Store || placeOf(*store)) continue;
      places_.push_back({store, Expansion(store->index())});
      if (!fixed.contains(store->holder()) || !fixed.contains(places_.back().index)) return false;
    }
    const bool decided = std::ranges::all_of(accesses_, [&](const Node* access) {
      return std::ranges::all_of(places_, [&](const Place& place) {
        return !isSame(access->holder(), place.store->holder()) || place.distanceOf(*access);
      });
    });
    return decided && !places_.empty() && places_.size() <= kMostPlaces;
  }

  void run(Node* inside) {
    Speculation ahead(cell_, top_,
                      [&](const Node* node) { return !node->block || flow_.dominates(node->block, top_); });
    for (Place& place : places_) {
      Node* load =
          cell_.pool.make(Op::Load, widened(place.store->memory), {place.store->holder(), ahead.evaluate(place.index)});
      load->memory = place.store->memory;
      load->block = place.store->block;
      place.initial = ahead.hoist(load);
    }
    for (Node* access : accesses_) guardAgainstAliases(*access);
    for (const Place& place : places_) promote(place, inside);
    for (Block* block : std::vector(cell_.blocks)) {
      if (results_.contains(block)) storeBeforeReturn(block);
    }
    cell_.applyReplacements();
  }

 private:
  struct Content {
    Node* value = nullptr;
    Node* stored = nullptr;
  };

  [[nodiscard]] bool isBelowTop(const Block* block) const { return block != top_ && flow_.dominates(top_, block); }

  [[nodiscard]] const Place* placeOf(const Node& access) const {
    const auto found = std::ranges::find_if(places_, [&](const Place& each) { return each.distanceOf(access) == 0; });
    return found == places_.end() ? nullptr : &*found;
  }

  void guardAgainstAliases(const Node& access) {
    Block scratch;
    Builder ir(cell_, &scratch);
    const Place* own = placeOf(access);
    Node* holder = own ? own->initial->holder() : access.holder();
    for (const Place& place : places_) {
      if (!mayAlias(access, *place.store) || place.distanceOf(access)) continue;
      makeDecline(*ir.append(Op::Guard, Type::Void, {ir.negate(ir.test(Op::Equal, holder, place.initial->holder()))}));
    }
    insertBefore(&access, scratch);
  }

  /// Puts phis wherever paths meet, and leaves it to `tidy` to remove the needless ones.
  void promote(const Place& place, Node* inside) {
    Builder ir(cell_);
    std::unordered_map<const Block*, Content> atEnd{{top_, {place.initial, ir.truth(false)}}};
    std::vector<Content> phis;
    for (Block* block : cell_.blocks) {
      if (!isBelowTop(block)) continue;
      ir.block = block;
      Content content = block->predecessors.size() == 1
                            ? atEnd.at(block->predecessors.front())
                            : phis.emplace_back(Content{ir.phi(place.initial->type), ir.phi(Type::Boolean)});
      for (Node* node : std::exchange(block->nodes, {})) {
        if (!node->accessesMemory() || !node->index() || node->replacement || place.distanceOf(*node) != 0) {
          block->nodes.push_back(node);
        } else if (node->op == Op::Load) {
          block->nodes.emplace_back(node)->replacement = content.value;
        } else {
          const bool narrows = node->memory != node->in.back()->type && node->memory != Type::Boolean;
          content = {narrows ? ir.convert(node->in.back(), node->memory) : node->in.back(), inside};
        }
      }
      atEnd[block] = content;
      if (block->terminator()->op == Op::Return) results_[block].push_back(content);
    }
    for (const Content& phi : phis) {
      for (const Block* predecessor : phi.value->block->predecessors) {
        phi.value->in.push_back(atEnd.at(predecessor).value);
        phi.stored->in.push_back(atEnd.at(predecessor).stored);
      }
    }
  }

  void storeBeforeReturn(Block* block) {
    Builder ir(cell_, block);
    block->nodes.pop_back();
    for (size_t i = 0; i < places_.size(); i++) {
      const Node* load = places_[i].initial;
      const Content content = results_.at(block).at(i);
      Builder storing(cell_, cell_.addBlock());
      Block* after = cell_.addBlock();
      ir.branch(content.stored, storing.block, after);
      storing.append(Op::Store, Type::Void, {load->holder(), load->index(), content.value})->memory = load->memory;
      storing.jump(after);
      ir.block = after;
    }
    ir.append(Op::Return, Type::Void, {ir.truth(true)});
  }

  Function& cell_;
  const ControlFlow flow_;
  Block* top_;
  std::vector<Node*> accesses_;
  std::vector<Place> places_;
  std::unordered_map<const Block*, std::vector<Content>> results_;  ///< By place.
};

}  // namespace

bool deferStores(const Program& program, Function& cell, Block* top, Node* inside) {
  Deferral deferral(cell, top);
  if (!deferral.findPlaces(program)) return false;
  deferral.run(inside);
  return true;
}

}  // namespace sunda::passes
