// A slice must leave what running whole items one at a time would, each of the JDK's leaves in order. So each pair of a
// write and an access that may be to its cell is settled in one of three ways:
//  - Apart: their places and subscripts are known, and the host checks before each launch that two items cannot meet
//    there. If they can, the Profile says so, and the next kernel does without that assumption.
//  - Free of order: both are updates that commute, and become atomic; or floating additions, left to the host.
//  - Unproved: on a mirror, both claim their cell as they run, and a conflict drops the slice. In place nothing can be
//    dropped, so one thread runs each leaf in order, as the JDK does.
#include "passes/dependence/dependence.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <set>

#include "passes/dependence/ordering.h"
#include "passes/dependence/places.h"
#include "passes/dependence/updates.h"
#include "passes/transform/cloning.h"

namespace sunda::passes {
namespace {

using namespace ir;
using Place = Dependences::Place;

struct Access {
  Node* node = nullptr;
  Function* function = nullptr;
  std::optional<std::vector<uint32_t>> places;
  std::optional<Update> update;    ///< Of a write that is taken to be free of order.
  const Access* claims = nullptr;  ///< A write with which it is in an unproved pair.

  /// The front end leaves a claim where an item exits for the JVM to make a store.
  [[nodiscard]] bool isLeftToJvm() const { return node->op == Op::ClaimWrite; }
  [[nodiscard]] bool writes() const { return node->writesMemory() || isLeftToJvm(); }
};

struct Pair {
  Access* write;
  Access* other;
  bool isApart = true;  ///< As far as the compiler can tell.
  bool sharesRoute = false;
};

bool sameRoute(const Place& a, const Place& b) { return a.argument == b.argument && a.steps == b.steps; }

/// Whether the host could find that two items never meet at these places of one route.
bool mayBeApart(const Place& a, const Place& b) {
  bool known = false;
  std::set<uint32_t> variables;
  for (size_t i = 0; i < a.subscripts.size(); i++) {
    const Subscript& subscript = a.subscripts[i];
    if (!subscript || !b.subscripts[i]) continue;
    known = true;
    for (const auto& term : subscript->terms) variables.insert(term.first);
  }
  if (a != b) return known;
  return variables.contains(Linear::kItem) || (variables.contains(Linear::kRow) && variables.contains(Linear::kColumn));
}

/// For a store that is left to the JVM: whether its exit resumes the item, and does not start it again.
bool followsEffect(const Node& claim) {
  const std::vector<Node*>& nodes = claim.block->nodes;
  const auto exit = std::find_if(std::ranges::find(nodes, &claim), nodes.end(),
                                 [](const Node* each) { return each->exit != nullptr; });
  return exit != nodes.end() && !(*exit)->state->frames.empty();
}

bool leavesCodeToJvm(const Program& program) {
  bool found = false;
  program.forEachNode(
      [&](const Node& node) { found = found || (node.op == Op::Exit && node.exit->reason > Reason::Throw); });
  return found;
}

/// The arguments among which an access off the heap chooses.
std::vector<uint32_t> regionsOf(const Node* array) {
  std::vector<uint32_t> regions;
  for (; array->op == Op::Select; array = array->in.back()) regions.push_back(array->in[1]->value);
  regions.push_back(array->value);
  return regions;
}

class Separation {
 public:
  explicit Separation(Program& program) : program_(program), result_(program.info.dependences), places_(program) {}

  std::vector<Refusal> run() {
    findPairs();
    findUpdates();
    for (const Pair& pair : pairs_) {
      if (!commutes(pair)) pair.isApart ? assumeApart(pair) : leaveUnproved(pair);
    }
    assumeViewsApart();
    std::vector<Refusal> refusals;
    for (const Access& access : accesses_) {
      if (const auto construct = obstacleToDeferring(access); !construct.empty())
        refusals.push_back({access.node->position, Reason::ReferenceStore, std::string(construct)});
      rewrite(access);
    }
    return refusals;
  }

 private:
  [[nodiscard]] std::string_view obstacleToDeferring(const Access& access) const {
    const Node& node = *access.node;
    if (node.followsDeferred) return access.claims || isOffHeap(program_, node) ? kPrecedesStore : "";
    if (node.isDeferred() && node.isReread && access.claims) return kReadsAgain;
    // In place, other leaves would go on with the old value for as long as the slice lasts.
    return node.isDeferred() && access.claims && !program_.capabilities.spreads ? kSharesReference : "";
  }

  [[nodiscard]] bool mayShareCell(const Access& write, const Access& other) const {
    const Node& a = *write.node;
    const Node& b = *other.node;
    // The JVM keeps its own stores in order, and an atomic array's elements are private to it.
    return mayAlias(a, b) && !(write.isLeftToJvm() && other.isLeftToJvm()) &&
           isOffHeap(program_, a) == isOffHeap(program_, b) && (a.field || a.isVolatile == b.isVolatile);
  }

  void findPairs() {
    for (const auto& function : program_.functions) {
      function->forEachNode([&](Node& node) {
        if (node.accessesMemory() || node.op == Op::ClaimWrite) accesses_.push_back({&node, function.get()});
      });
    }
    std::vector<Access*> shared;
    for (Access& access : accesses_) {
      if (access.function->role == Function::Role::Combine) continue;
      if (places_.mayBeInHeap(access.node->holder()) && !fillsResult(program_, *access.node)) shared.push_back(&access);
    }
    for (Access* write : shared) {
      if (!write->writes()) continue;
      for (Access* other : shared) {
        if (mayShareCell(*write, *other)) pairs_.push_back({write, other});
      }
    }
    // Writes first, so that they choose the grid.
    std::set<const Access*> located;
    for (const auto side : {&Pair::write, &Pair::other}) {
      for (const Pair& pair : pairs_) {
        if (located.insert(pair.*side).second) locate(*(pair.*side));
      }
    }
    for (Pair& pair : pairs_) pair.isApart = mayAssumeApart(pair);
  }

  void locate(Access& access) {
    const auto found = places_.of(*access.node);
    if (!found) return;
    std::vector<uint32_t>& numbers = access.places.emplace();
    for (const Place& place : *found) {
      numbers.push_back(std::ranges::find(result_.places, place) - result_.places.begin());
      if (numbers.back() == result_.places.size()) result_.places.push_back(place);
    }
  }

  [[nodiscard]] bool mayAssumeApart(Pair& pair) const {
    const Access& write = *pair.write;
    const Access& other = *pair.other;
    const auto failed = [&](Reason reason) {
      return program_.disproved.contains({write.node->position, reason}) ||
             (other.writes() && program_.disproved.contains({other.node->position, reason}));
    };
    if (!write.places || !other.places) return false;
    for (const uint32_t first : *write.places) {
      for (const uint32_t second : *other.places) {
        const Place& a = result_.places[first];
        const Place& b = result_.places[second];
        pair.sharesRoute = pair.sharesRoute || sameRoute(a, b);
        if (sameRoute(a, b) ? failed(Reason::Overlap) || !mayBeApart(a, b) : failed(Reason::Alias)) return false;
      }
    }
    return true;
  }

  static bool accumulates(const Pair& pair) { return pair.write->update && pair.write->update->accumulates(); }

  [[nodiscard]] bool commutes(const Pair& pair) const {
    const auto update = updateOf_.find(pair.other->node);
    if (update == updateOf_.end()) return false;
    const std::optional<Update>& first = pair.write->update;
    const std::optional<Update>& second = update->second->update;
    return first && second && first->commutesWith(*second);
  }

  /// A write that is apart from everything stays plain. An update holds only if all else that it meets is one too.
  void findUpdates() {
    std::set<const Access*> tried;
    for (const Pair& pair : pairs_) {
      Access& write = *pair.write;
      if ((pair.isApart && write.node->op != Op::AtomicAdd) || !tried.insert(&write).second) continue;
      write.update = updates_.try_emplace(write.function, program_, *write.function).first->second.find(*write.node);
      if (!write.update) continue;
      updateOf_[write.node] = &write;
      for (const Node* load : write.update->loads) updateOf_.emplace(load, &write);
    }
    for (bool changed = true; changed;) {
      changed = false;
      for (const Pair& pair : pairs_) {
        if (commutes(pair) || (pair.isApart && !(accumulates(pair) && pair.sharesRoute))) continue;
        const auto other = updateOf_.find(pair.other->node);
        for (Access* write : {pair.write, other == updateOf_.end() ? pair.write : other->second})
          changed = std::exchange(write->update, std::nullopt).has_value() || changed;
      }
    }
  }

  uint32_t exitFor(const Access& write, Reason reason) { return exitNaming(program_, *write.node, reason); }

  void assumeApart(const Pair& pair) {
    for (const uint32_t written : pair.write->places.value_or(std::vector<uint32_t>{})) {
      for (const uint32_t other : pair.other->places.value_or(std::vector<uint32_t>{})) {
        const bool same = sameRoute(result_.places[written], result_.places[other]);
        const Dependences::Assumption assumption{
            written, other, exitFor(*pair.write, same ? Reason::Overlap : Reason::Alias), accumulates(pair)};
        if (assumed_.insert(assumption).second) result_.assumptions.push_back(assumption);
      }
    }
  }

  /// Also within one item, for the passes that reorder a loop's iterations.
  void assumeViewsApart() {
    result_.viewsOverlap = std::ranges::count(program_.disproved | std::views::values, Reason::Views) > 0;
    std::map<Function*, ControlFlow> flows;
    std::set<std::pair<uint32_t, uint32_t>> assumed;
    for (const Pair& pair : pairs_) {
      const Access& write = *pair.write;
      if (result_.viewsOverlap || !isOffHeap(program_, *write.node) ||
          !flows.try_emplace(write.function, *write.function).first->second.loopOf(write.node->block)) {
        continue;
      }
      for (const uint32_t written : regionsOf(write.node->holder())) {
        for (const uint32_t other : regionsOf(pair.other->node->holder())) {
          if (written == other || !assumed.insert(std::minmax(written, other)).second) continue;
          const auto first = static_cast<uint32_t>(result_.places.size());
          result_.places.push_back({.argument = written});
          result_.places.push_back({.argument = other});
          result_.assumptions.push_back({first, first + 1, exitFor(write, Reason::Views), true});
        }
      }
    }
  }

  void leaveUnproved(const Pair& pair) {
    if (!result_.unproved) result_.unproved = exitFor(*pair.write, Reason::Overlap);
    // No later item of the leaf runs before the JVM has made such a store.
    for (const Access* access : {pair.write, pair.other}) {
      if (!access->isLeftToJvm()) continue;
      if (followsEffect(*access->node)) result_.splitsItems = exitFor(*access, Reason::Overlap);
      return;
    }
    pair.write->claims = pair.write;
    if (!pair.other->claims) pair.other->claims = pair.write;
  }

  void rewrite(const Access& access) {
    Node& node = *access.node;
    if (access.isLeftToJvm()) std::erase(node.block->nodes, &node);
    if (access.update) {
      updates_.at(access.function).rewrite(*access.update);
      // The JVM finishes an item after the slice's updates have been made, and may use the cell in another way.
      const bool needsOrder =
          node.op == Op::Accumulate || (node.op == Op::Update && !isTally(node) && leavesCodeToJvm(program_));
      if (needsOrder && !result_.unproved) result_.unproved = exitFor(access, Reason::Overlap);
    }
    if (access.claims && program_.capabilities.spreads) addClaim(access);
  }

  void addClaim(const Access& access) {
    const Node& node = *access.node;
    // One claim serves `cell += x`.
    const auto earlier = std::ranges::find_if(
        node.block->nodes, [&](const Node* each) { return claims_.contains(each) && samePlace(*each, node); });
    if (earlier != node.block->nodes.end()) {
      if (access.writes()) (*earlier)->op = Op::ClaimWrite;
      return;
    }
    Node* claim = program_.pool->make(access.writes() ? Op::ClaimWrite : Op::ClaimRead, Type::Void, {node.holder()});
    claims_.insert(claim);
    if (!node.field) claim->in.push_back(node.index());
    claim->field = node.field;
    claim->memory = node.memory;
    claim->value = exitFor(*access.claims, Reason::Overlap);
    Block scratch{.nodes = {claim}};
    insertBefore(&node, scratch);
    const uint32_t shift = std::countr_zero(program_.info.layout.sizeOf(node.memory));
    result_.tagShift = std::min(result_.tagShift.value_or(shift), shift);
  }

  Program& program_;
  Dependences& result_;
  Places places_;
  std::vector<Access> accesses_;
  std::vector<Pair> pairs_;
  std::map<const Function*, Updates> updates_;
  std::unordered_map<const Node*, Access*> updateOf_;  ///< By its store, and by its loads.
  std::set<Dependences::Assumption> assumed_;
  std::unordered_set<const Node*> claims_;
};

}  // namespace

std::vector<Refusal> separateItems(Program& program) { return Separation(program).run(); }

uint32_t exitNaming(Program& program, const Node& write, Reason reason) {
  KernelInfo& info = program.info;
  const auto known = std::ranges::find_if(
      info.exits, [&](const Exit& exit) { return exit.reason == reason && exit.cause == write.position; });
  if (known != info.exits.end()) return known - info.exits.begin();
  if (info.states.empty()) info.states.emplace_back();
  const char* construct = reason != Reason::Overlap ? "stores into an object that items also reach in another way"
                                                    : "stores where another item may load or store";
  info.exits.push_back({.reason = reason, .cause = write.position, .detail = construct});
  return info.exits.size() - 1;
}

bool isOffHeap(const Program& program, const Node& access) {
  const Node* array = access.holder();
  while (array->op == Op::Select) array = array->in.back();
  return array->op == Op::Argument &&
         std::ranges::count(program.info.footprint.regions, array->value, &Footprint::Region::argument) > 0;
}

bool fillsResult(const Program& program, const Node& write) {
  const Node* array = write.holder();
  return defersCall(write) || (write.op == Op::Store && !write.field && array->op == Op::Argument &&
                               program.info.arguments.at(array->value).isSundas);
}

bool defersCall(const Node& node) {
  return node.op == Op::Store && node.field && node.field->flags.isStatic() &&
         node.field->owner->name == kDeferredCallClass;
}

bool isTally(const Node& write) {
  return write.position.method != nullptr && write.position.method->owner->name == "sunda/runtime/Tally";
}

std::optional<Line> lineOf(const Node& access, const CountedLoop& counted,
                           const std::function<bool(const Node*)>& isFixed) {
  if (!access.index()) return std::nullopt;
  Expansion base(access.index());
  const auto stride = base.extract(counted.counter);
  if (!stride || stride->terms().empty()) return std::nullopt;
  base = base + *stride * Expansion(counted.start());
  if (base.findFactor(std::not_fn(isFixed)) || stride->findFactor(std::not_fn(isFixed))) return std::nullopt;
  return Line{base, *stride};
}

Dependence dependenceOf(const std::optional<Line>& first, const std::optional<Line>& second) {
  if (!first || !second || first->stride != second->stride) return {};
  const auto distance = (second->base - first->base).constant();
  const auto stride = first->stride.constant();
  if (distance == 0) return {.lag = 0};
  if (!distance || !stride) return {};
  return *distance % *stride == 0 ? Dependence{.lag = *distance / *stride} : Dependence{.exists = false};
}

}  // namespace sunda::passes
