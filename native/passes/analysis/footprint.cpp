// A footprint node is a set of the IR's references that can hold one and the same object, closed under the flow
// through phis, selects and calls. Following a field from all of them gives the next set, as in making an automaton
// deterministic. Sets are never unified, so an object is only ever asked for what its own path proves it to have.
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "bytecode/linking.h"
#include "passes/analysis/footprint.h"
#include "passes/analysis/windows.h"

namespace sunda::passes {
namespace {

using namespace ir;

constexpr size_t kMostNodes = 512;

struct ById {
  bool operator()(const Node* a, const Node* b) const { return a->id < b->id; }
};

using Values = std::set<const Node*, ById>;

bool needsCell(const Node& node) { return node.accessesMemory() || node.op == Op::ClaimWrite; }

class FootprintFinder {
 public:
  explicit FootprintFinder(Program& program)
      : windows_(*program.functions.front()),
        footprint_(program.info.footprint),
        isMirrored_(program.capabilities.spreads) {
    program.functions.front()->forEachNode([&](const Node& node) { inItem_.insert(&node); });
    program.forEachNode([&](const Node& node) { record(node); });
    for (const Argument& argument : program.info.arguments) {
      if (argument.source == Argument::Source::ClassWord) testedClasses_.push_back(argument.owner);
    }
    for (const Node* store : arenaStores_) {
      for (const Node* load : arenaLoads_) {
        if (mayAlias(*store, *load)) connect(*store, *load);
      }
    }
  }

  void run() {
    describeRegions();
    for (const Node* argument : arguments_) {
      const uint32_t node = nodeFor({argument});
      if (node != Footprint::kNoNode) footprint_.roots.push_back({static_cast<uint32_t>(argument->value), node});
    }
    for (size_t next = 0; next < sets_.size(); next++) {
      Footprint::Node node = describe(Values(sets_[next]));
      footprint_.nodes.push_back(std::move(node));
    }
  }

 private:
  /// Their arguments are only ever indexed, and are no roots.
  void describeRegions() {
    for (Footprint::Region region : std::exchange(footprint_.regions, {})) {
      const auto array = std::ranges::find(arguments_, region.argument, &Node::value);
      if (array == arguments_.end()) continue;
      std::vector<const Node*> accesses;
      for (const Node* holder : closure({*array}))
        accesses.insert(accesses.end(), uses_.at(holder).begin(), uses_.at(holder).end());
      region.elements = describeElements(accesses);
      region.elements.overwritten = false;
      footprint_.regions.push_back(std::move(region));
      arguments_.erase(array);
    }
  }

  void record(const Node& node) {
    drawsRandomBits_ = drawsRandomBits_ || node.op == Op::Random;
    for (const Node* operand : node.in) {
      if (operand->op == Op::Argument && operand->type == Type::Reference) arguments_.insert(operand);
    }
    if (node.isChoice()) {
      for (const Node* input : node.in) flows_[input].push_back(&node);
    } else if (node.op == Op::Call) {
      node.callee->forEachNode([&](const Node& inner) {
        if (inner.op == Op::Parameter) flows_[node.in.at(inner.value)].push_back(&inner);
        if (inner.op == Op::Return && !inner.in.empty()) flows_[inner.in[0]].push_back(&node);
      });
    } else if (node.op == Op::Store && node.memory == Type::Reference) {
      if (node.holder()->stamp.arena || node.isReread) arenaStores_.push_back(&node);
    } else if (needsCell(node) || node.op == Op::Length || node.op == Op::ClassWord || node.op == Op::Refine) {
      uses_[node.holder()].push_back(&node);
      if (node.op == Op::Load && node.type == Type::Reference && (node.holder()->stamp.arena || node.isReread))
        arenaLoads_.push_back(&node);
    }
  }

  /// What is stored into an Object[] can come out of a narrower array only if it passed the store's test of its class.
  /// Any other object would be asked for fields that it lacks.
  void connect(const Node& store, const Node& load) {
    const Node* value = store.in.back();
    const Class* loaded = load.stamp.type;
    const Class* array = store.holder()->stamp.type;
    const auto fits = [&](const Class* type) { return type != nullptr && isSubtype(*type, *loaded); };
    if (load.field || !loaded || !loaded->super || fits(value->stamp.type) || (array && fits(array->elementClass))) {
      return flows_[value].push_back(&load);
    }
    for (const Class* type : testedClasses_) {
      if (!fits(type) || (value->stamp.type && !isSubtype(*type, *value->stamp.type))) continue;
      testedFlows_[value].emplace_back(type, &load);
      uses_.try_emplace(value);
    }
  }

  [[nodiscard]] Values closure(Values values) {
    for (std::vector<const Node*> pending(values.begin(), values.end()); !pending.empty();) {
      const Node* value = pending.back();
      pending.pop_back();
      std::ranges::copy_if(flows_[value], std::back_inserter(pending),
                           [&](const Node* each) { return values.insert(each).second; });
    }
    std::erase_if(values, [&](const Node* value) { return !uses_.contains(value); });
    return values;
  }

  uint32_t nodeFor(const Values& sources, bool evenIfUnused = false) {
    const Values values = closure(sources);
    if (values.empty() && !evenIfUnused) return Footprint::kNoNode;
    const auto found = std::ranges::find(sets_, values);
    if (found != sets_.end()) return found - sets_.begin();
    if (sets_.size() == kMostNodes) throw Declined("the kernel reaches objects in too many different ways");
    sets_.push_back(values);
    return sets_.size() - 1;
  }

  void addMerge(Footprint::Access& access, Merge merge) const {
    if (isMirrored_ && access.added && access.merge != merge)
      throw Declined("it updates the same atomic variables with different operators");
    access.added = true;
    access.merge = merge;
  }

  void describe(const std::vector<const Node*>& accesses, Footprint::Access& result) {
    Values loaded;
    for (const Node* access : accesses) {
      result.type = access->memory;
      const bool modifies = access->op == Op::Update || access->op == Op::CompareAndSet;
      result.read |= access->op == Op::Load || access->op == Op::Accumulate || modifies;
      result.written |= access->op == Op::Store || modifies;
      result.claimed |= access->op == Op::ClaimWrite;
      if (access->op == Op::AtomicAdd) addMerge(result, static_cast<Merge>(access->value));
      result.seldomNull |= access->regular;
      if (access->type == Type::Reference) loaded.insert(access);
    }
    result.target = nodeFor(loaded, result.seldomNull);
  }

  /// Whether each array that the walker takes for `holder` is written in all of the slice's cover: it is an argument,
  /// or the item's own row of one that is used for nothing else.
  bool isOnlyArray(const Node* holder, const Window& window) {
    if (holder->op == Op::Argument) return true;
    if (holder->op != Op::Load || holder->field || holder->holder()->op != Op::Argument || !window.scale.terms.empty())
      return false;
    const std::vector<Windows::Result> found = windows_.of(*holder);
    const Windows::Result* row = found.size() == 1 ? &found.front() : nullptr;
    const Values rows = closure({holder->holder()});
    return row && !row->window.quotient && row->window.low == row->window.high &&
           row->window.scale == Polynomial{{{1, {}}}} && rows.size() == 1 &&
           std::ranges::all_of(uses_.at(holder->holder()),
                               [&](const Node* use) { return use == holder || !use->accessesMemory(); });
  }

  Footprint::ElementAccess describeElements(const std::vector<const Node*>& accesses) {
    Footprint::ElementAccess result;
    describe(accesses, result);
    for (const Node* access : accesses) {
      const auto found = inItem_.contains(access) ? windows_.of(*access) : std::vector<Windows::Result>{};
      if (found.empty()) return {result, {}, false};
      for (const auto& [window, complete] : found) {
        if (std::ranges::count(result.windows, window) == 0) result.windows.push_back(window);
        result.overwritten |= complete && access->op == Op::Store && isOnlyArray(access->holder(), window);
      }
    }
    // A slice that relies on this is run again if it has a record, which would favour the draws that leave none.
    result.overwritten = result.overwritten && result.windows.size() == 1 && !drawsRandomBits_;
    return result;
  }

  /// Two speculated shapes that contradict each other become one that no object fulfils.
  static void addSpeculatedShape(const Node& use, Footprint::Node& node) {
    if (use.op == Op::Length)
      node.usualLength = node.usualLength < 0 || node.usualLength == use.likely ? use.likely : INT32_MAX;
    if (use.op != Op::ClassWord) return;
    static const Class kNone;
    node.usualClass = !node.usualClass || node.usualClass == use.classes.front() ? use.classes.front() : &kNone;
  }

  Footprint::Node describe(const Values& values) {
    std::map<uint32_t, std::vector<const Node*>> fields;
    std::vector<const Node*> elements;
    std::vector<std::pair<const Class*, Values>> cases;
    bool isArray = false;
    Footprint::Node node;
    const auto addCase = [&](const Class* type, const Node* refined) {
      auto known = std::ranges::find(cases, type, &std::pair<const Class*, Values>::first);
      (known == cases.end() ? cases.emplace_back(type, Values{}) : *known).second.insert(refined);
    };
    for (const Node* value : values) {
      for (const auto& [type, load] : testedFlows_[value]) addCase(type, load);
      for (const Node* use : uses_.at(value)) {
        isArray = isArray || use->op == Op::Length;
        if (needsCell(*use)) (use->field ? fields[use->field->offset] : elements).push_back(use);
        if (use->regular) addSpeculatedShape(*use, node);
        if (use->op != Op::Refine) continue;
        for (const Class* type : use->classes) addCase(type, use);
      }
    }
    for (const auto& [offset, accesses] : fields) {
      describe(accesses, node.fields.emplace_back());
      node.fields.back().offset = offset;
    }
    if (!elements.empty()) node.elements = describeElements(elements);
    if (elements.empty() && isArray) node.elements = Footprint::ElementAccess{{.type = Type::Byte}};
    for (const auto& [type, refined] : cases) {
      if (const uint32_t target = nodeFor(refined); target != Footprint::kNoNode) node.cases.push_back({type, target});
    }
    return node;
  }

  Windows windows_;
  Footprint& footprint_;
  bool isMirrored_;
  std::unordered_set<const Node*> inItem_;
  Values arguments_;
  std::unordered_map<const Node*, std::vector<const Node*>> flows_;
  std::unordered_map<const Node*, std::vector<const Node*>> uses_;
  std::unordered_map<const Node*, std::vector<std::pair<const Class*, const Node*>>> testedFlows_;
  std::vector<const Class*> testedClasses_;
  std::vector<const Node*> arenaStores_;
  std::vector<const Node*> arenaLoads_;
  std::vector<Values> sets_;
  bool drawsRandomBits_ = false;
};

}  // namespace

void findFootprint(Program& program) { FootprintFinder(program).run(); }

}  // namespace sunda::passes
