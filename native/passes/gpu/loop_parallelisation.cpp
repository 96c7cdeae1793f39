// Lets several threads share an item, since most real streams have few items and heavy loops in each. All lanes run the
// whole item, except that of each loop that stores, lane l takes the iterations l, l + lanes, and so on.
//
// That is legal if every element that the item writes is touched by one lane only, in the program's order:
//  - the loop carries nothing but its counter, and nothing that varies in it is used after it;
//  - each store goes to an array that is fixed for the item, at base + stride * iteration, with base and stride fixed
//    too and the stride not zero, so that an element has one owner in whichever such loop it is met;
//  - any other access that could alias one is at the same elements in the same iteration, or is to another array.
// What cannot be proved is tested, when there are several lanes. If a test fails, or any lane exits for any other
// reason, the slice is dropped and run again with one lane: so no iteration after a throw leaves an effect.
#include <algorithm>
#include <set>

#include "passes/analysis/item_invariants.h"
#include "passes/analysis/windows.h"
#include "passes/dependence/dependence.h"
#include "passes/gpu/gpu_passes.h"
#include "passes/transform/cloning.h"
#include "passes/transform/speculation.h"

namespace sunda::passes {
namespace {

using namespace ir;

/// Where in its array an access is, in terms of a loop that can be spread.
struct Owner {
  const Loop* loop = nullptr;
  Line line;
};

class LoopParallelisation {
 public:
  explicit LoopParallelisation(Program& program)
      : program_(program), function_(*program.functions.front()), flow_(function_) {}

  void run() {
    if (!findStores() || !findConflicts()) return;
    describe();
    guardAssumptions();
    for (const auto& [loop, counted] : spread_) {
      Builder before(function_, loop->preheader());
      counted.counter->in.front() = before.binary(Op::Add, counted.start(), before.pure(Op::Lane, Type::Int, {}));
      Node* lanes = before.pure(Op::Lanes, Type::Int, {});
      counted.counter->in.back() = Builder(function_, loop->latch()).binary(Op::Add, counted.counter, lanes);
    }
  }

 private:
  [[nodiscard]] std::optional<CountedLoop> counterToSpread(const Loop& loop) {
    const auto counted = findCounter(flow_, loop);
    if (!counted || counted->counter->type != Type::Int || !counted->step->is(1) || counted->down ||
        counted->test == CountedLoop::Test::NotEqual || loop.header->phis().size() > 1 ||
        !runsToItsLimit(loop, *counted)) {
      return std::nullopt;
    }
    const Invariants invariants(loop);
    bool leaks = false;
    function_.forEachNode([&](const Node& node) {
      // What an exit records does not matter: with several lanes it is thrown away.
      if (loop.contains(&node) || node.op == Op::Exit) return;
      leaks = leaks || std::ranges::any_of(node.in, [&](const Node* operand) { return !invariants.contains(operand); });
    });
    return leaks ? std::nullopt : counted;
  }

  [[nodiscard]] std::optional<Owner> ownerOf(const Node& access) {
    for (const Loop* loop = flow_.loopOf(access.block); loop && access.index(); loop = loop->parent) {
      const auto counted = counterToSpread(*loop);
      if (!counted || !flow_.dominates(counted->body, access.block)) continue;
      const auto line = lineOf(access, *counted, [&](const Node* node) { return invariants_.contains(node); });
      if (line) return Owner{loop, *line};
    }
    return std::nullopt;
  }

  bool findStores() {
    bool plain = program_.info.foldWords == 0;
    function_.forEachNode([&](Node& node) {
      if (node.op == Op::Store) stores_.push_back(&node);
      plain = plain && !node.isVolatile && node.op != Op::Call && node.op != Op::ArenaHas && node.op != Op::InArena &&
              node.op != Op::Random && (node.op == Op::Store || !node.writesMemory());
    });
    if (!plain || stores_.empty()) return false;
    for (const Node* store : stores_) {
      const auto owner = ownerOf(*store);
      if (!owner || !invariants_.contains(store->holder())) return false;
      owners_.emplace(store, *owner);
      spread_.emplace(owner->loop, *counterToSpread(*owner->loop));
    }
    // Every lane would repeat the loop around a short one.
    const bool isShortInside = std::ranges::any_of(spread_, [](const auto& each) {
      return each.first->parent && likelyTrips(each.second).value_or(kFewestTrips) < kFewestTrips;
    });
    if (isShortInside) return false;
    // Spread loops may not nest, and every lane would repeat a loop that stands beside them.
    return std::ranges::all_of(flow_.loops(), [&](const Loop& loop) {
      const auto related = std::ranges::count_if(spread_, [&](const auto& each) {
        return loop.contains(each.first->header) || each.first->contains(loop.header);
      });
      return spread_.contains(&loop) ? related == 1 : related > 0;
    });
  }

  /// Whether the two can only meet in one iteration's number, so in one lane.
  [[nodiscard]] bool agree(const Owner& a, const std::optional<Owner>& b) const {
    if (!b || !spread_.contains(b->loop)) return false;
    const Dependence dependence = dependenceOf(a.line, b->line);
    return !dependence.exists || dependence.lag == 0;
  }

  bool findConflicts() {
    bool legal = true;
    function_.forEachNode([&](Node& access) {
      for (const Node* store : stores_) {
        if (!access.accessesMemory() || !mayAlias(access, *store) || agree(owners_.at(store), ownerOf(access)))
          continue;
        legal = legal && access.holder() != store->holder();
        conflicts_.emplace_back(&access, store->holder());
      }
    });
    return legal;
  }

  void describe() {
    const auto& [loop, counted] = *spread_.begin();
    Spread& spread = program_.info.spread.emplace(Spread{});
    spread.iterations = (Expansion(counted.limit) - Expansion(counted.start())).overArguments();
    loop->forEachNode([&](const Node& node) {
      // Lanes that each walk along a row of their own read from as many cache lines.
      const bool ownRow = node.op == Op::Load && node.index() && flow_.loopOf(node.block) != loop &&
                          !Invariants(*loop).contains(node.holder());
      spread.tiled = spread.tiled || ownRow;
    });
  }

  Node* makeExit(Op op) {
    Node* node = function_.pool.make(op, Type::Void);
    node->exit = exit_;
    node->state = restart_;
    return node;
  }

  Node* guardBefore(const Node* node, const std::function<Node*(Builder&)>& condition) {
    Block scratch;
    Builder ir(function_, &scratch);
    Node* holds = condition(ir);
    Node* guard = ir.append(makeExit(Op::Guard));
    guard->in = {holds};
    insertBefore(node, scratch);
    return guard;
  }

  /// Neither the counter nor an index may wrap.
  void guardWrapping(const Owner& owner, Node* stride) {
    const CountedLoop& counted = spread_.at(owner.loop);
    guardBefore(counted.body->nodes[counted.body->phis().size()], [&](Builder& ir) {
      Node* limit = ir.convert(counted.limit, Type::Long);
      Node* start = ir.convert(counted.start(), Type::Long);
      Node* span = ir.binary(Op::Mul, ir.binary(Op::Sub, limit, start),
                             ir.pure(Op::Abs, Type::Long, {ir.convert(stride, Type::Long)}));
      Node* fits =
          ir.test(Op::Less, ir.binary(Op::Max, span, ir.binary(Op::Max, start, limit)), ir.longConstant(INT32_MAX / 2));
      return ir.binary(Op::Or, fits, ir.test(Op::Equal, ir.pure(Op::Lanes, Type::Int, {}), ir.intConstant(1)));
    });
  }

  void guardAssumptions() {
    Block* body = function_.entry();
    Builder entry(function_, *function_.blocks.insert(function_.blocks.begin(), function_.pool.block()));
    Builder one(function_, function_.addBlock());
    Builder several(function_, function_.addBlock());
    Builder failure(function_, function_.addBlock());
    entry.branch(entry.test(Op::Equal, entry.pure(Op::Lanes, Type::Int, {}), entry.intConstant(1)), one.block,
                 several.block);
    one.jump(body);
    several.jump(body);
    failure.append(makeExit(Op::Exit));

    Speculation ahead(function_, several.block, failure.block,
                      [](const Node* node) { return kindOf(node->op) == Kind::Floating; });
    // With one lane it is zero, or null, which no array is.
    auto ifSeveral = [&](Node* value) {
      Node* phi = Builder(function_, body).phi(value->type);
      phi->in = {entry.constant(value->type, 0), value};
      phi->stamp.heap = value->stamp.heap;
      return phi;
    };
    for (const Node* store : stores_) {
      Node* stride = ahead.evaluate(owners_.at(store).line.stride);
      ahead.require(ahead.ir.negate(ahead.ir.test(Op::Equal, stride, entry.intConstant(0))));
      guardWrapping(owners_.at(store), stride->isConstant() ? stride : ifSeveral(stride));
    }
    const auto sharing = std::make_shared<const Exit>(Exit{.detail = std::string(kSharesArray)});
    for (const auto& [access, written] : conflicts_) {
      Node* holder = access->holder();
      Node* array = ifSeveral(ahead.hoist(written));
      guardBefore(access, [&](Builder& ir) { return ir.negate(ir.test(Op::Equal, holder, array)); })->exit = sharing;
    }
    ahead.check();
  }

  Program& program_;
  Function& function_;
  ControlFlow flow_;
  std::vector<const Node*> stores_;
  std::map<const Node*, Owner> owners_;
  std::map<const Loop*, CountedLoop> spread_;
  std::vector<std::pair<Node*, Node*>> conflicts_;  ///< An access, and a written array that it must not be to.
  ItemInvariants invariants_{program_};
  std::shared_ptr<const Exit> exit_ =
      std::make_shared<Exit>(Exit{.detail = "the iterations of a loop are not independent"});
  std::shared_ptr<const State> restart_ = std::make_shared<State>();
};

}  // namespace

void paralleliseLoops(Program& program) {
  const bool writesOffHeap = std::ranges::any_of(
      program.info.footprint.regions, [](const Footprint::Region& region) { return region.elements.written; });
  if (program.capabilities.spreads && !writesOffHeap) LoopParallelisation(program).run();
}

}  // namespace sunda::passes
