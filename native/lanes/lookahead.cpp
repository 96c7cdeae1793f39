#include "lanes/lookahead.h"

#include <algorithm>

#include "lanes/iterations.h"
#include "passes/dependence/dependence.h"

namespace sunda::lanes {
namespace {

using namespace ir;
using Blocks = std::unordered_set<const Block*>;

class PrefixSearch {
 public:
  PrefixSearch(const Program& program, const ControlFlow& flow, const Loop* loop,
               const std::optional<passes::CountedLoop>& counted)
      : program_(program),
        flow_(flow),
        loop_(loop),
        item_(*program.functions.front()),
        found_{.region = {.function = &item_, .flow = &flow, .loop = loop, .tentative = true}, .counted = counted} {}

  std::optional<Lookahead> run() {
    if (!findWrites()) return std::nullopt;
    size_t mostLoops = 0;
    std::optional<Prefix> best;
    for (const Block* last : loop_ ? loop_->blocks : item_.blocks) {
      // Right after a loop, or where ways meet again after one.
      const auto leavesLoop = [&](const Block* from) { return flow_.loopOf(from) != loop_; };
      if (flow_.loopOf(last) != loop_ || last == found_.region.entry() || !flow_.dominates(found_.start(), last) ||
          (last->predecessors.size() == 1 && !leavesLoop(last->predecessors.front()))) {
        continue;
      }
      Prefix prefix{.blocks = blocksBefore(last), .last = last};
      const auto loops = static_cast<size_t>(
          std::ranges::count_if(prefix.blocks, [&](const Block* block) { return headsWork(block); }));
      if (loops <= mostLoops || std::ranges::any_of(last->phis(), [&](const Node* phi) { return usesCarried(*phi); }) ||
          !std::ranges::all_of(prefix.blocks, [&](const Block* block) { return isClean(block); }) ||
          losesWork(prefix) || mayNotEnd(prefix))
        continue;
      mostLoops = loops;
      best = std::move(prefix);
    }
    if (!best) return std::nullopt;
    findResults(*best);
    std::erase_if(found_.apart, [&](const auto& test) { return !best->blocks.contains(test.first->block); });
    best->blocks.insert(best->last);
    found_.region.prefix = std::make_shared<const Prefix>(std::move(*best));
    return std::move(found_);
  }

 private:
  /// Gives false if other threads' writes may have to be seen.
  bool findWrites() {
    bool synchronises = false;
    bool calls = false;
    auto add = [&](const Node& node) {
      synchronises = synchronises || node.op == Op::CompareAndSet || (node.isVolatile && node.op != Op::AtomicAdd);
      calls = calls || node.op == Op::Call;
      if (node.writesMemory() && (loop_ || program_.info.dependences.unproved)) writes_.push_back(&node);
    };
    loop_ ? loop_->forEachNode(add) : item_.forEachNode(add);
    for (const auto& function : program_.functions) {
      if (calls && function->role == Function::Role::Callee) function->forEachNode(add);
    }
    return !synchronises;
  }

  [[nodiscard]] Blocks blocksBefore(const Block* last) const {
    Blocks blocks;
    for (std::vector<Block*> pending = last->predecessors; !pending.empty();) {
      const Block* block = pending.back();
      pending.pop_back();
      if (blocks.insert(block).second && block != found_.region.entry())
        pending.insert(pending.end(), block->predecessors.begin(), block->predecessors.end());
    }
    return blocks;
  }

  [[nodiscard]] bool headsWork(const Block* block) const {
    const Loop* loop = flow_.loopOf(block);
    if (loop == loop_ || loop->header != block || passes::isCold(*loop)) return false;
    const auto counted =
        loop->children.empty() && loop->parent == loop_ ? passes::findCounter(flow_, *loop) : std::nullopt;
    return !counted || passes::likelyTrips(*counted).value_or(passes::kFewestTrips) >= passes::kFewestTrips;
  }

  /// A loop over strips has its limit in the loop inside it, which starts where the last strip ended.
  [[nodiscard]] bool isCounted(const Loop& loop) const {
    if (passes::findCounter(flow_, loop)) return true;
    const auto strip = loop.children.size() == 1 ? passes::findCounter(flow_, *loop.children.front()) : std::nullopt;
    return strip && strip->start()->op == Op::Phi && strip->start()->block == loop.header;
  }

  /// Lanes also run iterations that a `break` would have spared the program.
  [[nodiscard]] bool mayNotEnd(const Prefix& prefix) const {
    return found_.counted && !passes::runsToItsLimit(*loop_, *found_.counted) &&
           std::ranges::any_of(prefix.blocks, [&](const Block* block) {
             const Loop* loop = flow_.loopOf(block);
             return loop->header == block && !isCounted(*loop);
           });
  }

  /// Whether a lane may go another way after a loop, which the scalar code would then run again.
  [[nodiscard]] bool losesWork(const Prefix& prefix) const {
    return std::ranges::any_of(prefix.blocks, [&](const Block* block) {
      const bool leaves = std::ranges::any_of(block->successors, [&](const Block* next) {
        const bool isRare =
            next->terminator()->op == Op::Exit || (!next->successors.empty() && next->successors.front()->cold);
        return next != prefix.last && !prefix.blocks.contains(next) && !isRare;
      });
      return leaves && block != found_.region.entry() &&
             std::ranges::any_of(blocksBefore(block), [&](const Block* before) { return headsWork(before); });
    });
  }

  [[nodiscard]] bool usesCarried(const Node& user) const {
    return found_.counted && std::ranges::any_of(user.in, [&](const Node* node) {
             return node->op == Op::Phi && node->block == loop_->header && node != found_.counted->counter;
           });
  }

  /// Whether it is the same object for all lanes.
  [[nodiscard]] bool isFixed(const Node* holder) const { return !holder->block || (loop_ && !loop_->contains(holder)); }

  bool keepApart(const Node& load) {
    const Node* read = load.holder();
    auto add = [](auto& tests, const Node* key, const Node* object) {
      const auto [first, end] = tests.equal_range(key);
      if (std::none_of(first, end, [&](const auto& test) { return test.second == object; })) tests.emplace(key, object);
      return true;
    };
    return std::ranges::all_of(writes_, [&](const Node* write) {
      const bool seesDeferred = loop_ && (load.isReread || read->stamp.arena);
      if (!mayAlias(*write, load) || (write->isDeferred() && !seesDeferred)) return true;
      // Two regions off the heap may be views of the same memory.
      if (passes::isOffHeap(program_, load) && passes::isOffHeap(program_, *write)) return false;
      const bool isInCallee = std::ranges::count(item_.blocks, write->block) == 0;
      if (write->holder() == read || (isInCallee && write->holder()->block)) return false;
      if (isFixed(read) && !isInCallee) return add(found_.watched, write, read);
      return isFixed(write->holder()) && !isFixed(read) && read->op != Op::Phi &&
             add(found_.apart, read, write->holder());
    });
  }

  bool isClean(const Block* block) {
    const auto [known, isNew] = clean_.try_emplace(block);
    if (!isNew) return known->second;
    return known->second = std::ranges::all_of(block->nodes, [&](const Node* node) {
             if (node->op == Op::Phi && block == found_.region.entry()) return true;
             const bool mayRepeat = kindOf(node->op) != Kind::Acts || node->op == Op::Guard || node->op == Op::Poll ||
                                    node->op == Op::Spend || node->op == Op::Snapshot;
             return mayRepeat && (!needsArena(program_, *node) || (loop_ && node->op == Op::Load)) &&
                    !usesCarried(*node) && (node->op != Op::Load || keepApart(*node));
           });
  }

  void findResults(Prefix& prefix) const {
    std::unordered_set<const Node*> seen;
    item_.forEachNode([&](Node& user) {
      if (user.block == prefix.last && user.op == Op::Phi) return prefix.results.push_back(&user);
      if (prefix.blocks.contains(user.block) && (user.op != Op::Phi || user.block != found_.region.entry())) return;
      user.forEachOperand([&](const Node* value) {
        if (prefix.blocks.contains(value->block) && flow_.dominates(found_.start(), value->block) &&
            flow_.dominates(value->block, prefix.last) && seen.insert(value).second) {
          prefix.results.push_back(value);
        }
      });
    });
  }

  const Program& program_;
  const ControlFlow& flow_;
  const Loop* const loop_;
  const Function& item_;
  Lookahead found_;
  std::vector<const Node*> writes_;
  std::unordered_map<const Block*, bool> clean_;
};

}  // namespace

std::optional<Lookahead> findLookahead(const Program& program, const ControlFlow& flow, const Loop* loop) {
  const auto counted = loop ? passes::findCounter(flow, *loop) : std::nullopt;
  if (loop && (!counted || !passes::countsByOne(*loop, *counted) || counted->testBlock != loop->header ||
               counted->body->predecessors.size() > 1))
    return std::nullopt;
  return PrefixSearch(program, flow, loop, counted).run();
}

}  // namespace sunda::lanes
