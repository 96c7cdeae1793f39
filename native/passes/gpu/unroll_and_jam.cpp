// Each value is computed once for the tile, for each of its rows, for each of its columns or for each point, by what it
// depends on. The points go round loops together. Where they could take different branches, they do so one after
// another.
#include "passes/gpu/unroll_and_jam.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>

#include "kernel/launch.h"
#include "passes/analysis/loops.h"
#include "passes/transform/speculation.h"

namespace sunda::passes {
namespace {

using namespace ir;

// A point's number holds its row and column. A value's mask keeps the bits of that number on which it depends.
constexpr uint32_t kPoints = kTileSide * kTileSide;
constexpr uint32_t kByColumn = kTileSide - 1;
constexpr uint32_t kByRow = kByColumn * kTileSide;
constexpr uint32_t kByPoint = kByRow | kByColumn;
static_assert(std::has_single_bit(kTileSide));

constexpr size_t kLargestTile = 8000;
/// The 32-bit registers that may be carried round a loop.
constexpr uint32_t kMostCarried = 72;
constexpr double kUnknownTrips = 64;
/// A point with fewer loads waits for the bus or the memory, however it is computed.
constexpr double kLeastLoads = 64;
constexpr double kMostLoadsLeft = 0.45;

/// The blocks between a branch on which points may differ and the one where they meet again.
struct Region {
  std::vector<Block*> blocks;
  Block* join = nullptr;
};

class Dependences {
 public:
  explicit Dependences(Function& point) : point_(point), flow_(point) {
    for (const Block* block : point.blocks) order_.emplace(block, order_.size());
    for (const Loop& loop : flow_.loops()) {
      const auto counted = findCounter(flow_, loop);
      if (counted && counted->limit->op == Op::Length && !loop.contains(counted->limit) &&
          counted->start()->isConstant()) {
        agreed.emplace(counted->testBlock, counted->limit);
        agreements.emplace(loop.preheader(), counted->limit);
      }
    }
  }

  bool settle() {
    while (std::exchange(changed_, false)) {
      for (Block* block : point_.blocks) {
        for (const Node* node : block->nodes) raise(node, isApart(block) ? kByPoint : direct(*node));
        const bool differs = block->successors.size() > 1 && of(block->terminator()) != 0;
        if (differs && !isApart(block) && !regions.contains(block) && !addRegion(block)) return false;
      }
    }
    return true;
  }

  [[nodiscard]] bool pays() const {
    size_t size = 0;
    double before = 0;
    double after = 0;
    point_.forEachNode([&](const Node& node) {
      size += copiesOf(&node);
      const double runs = node.op == Op::Load ? runsOf(flow_.loopOf(node.block)) : 0;
      before += runs;
      after += runs * copiesOf(&node) / kPoints;
    });
    return size <= kLargestTile && before >= kLeastLoads && after <= kMostLoadsLeft * before &&
           std::ranges::all_of(flow_.loops(), [&](const Loop& loop) { return carried(loop) <= kMostCarried; });
  }

  [[nodiscard]] uint32_t of(const Node* node) const { return masks_.contains(node) ? masks_.at(node) : 0; }
  [[nodiscard]] bool isApart(const Block* block) const { return apart_.contains(block); }

  std::unordered_map<const Block*, Region> regions;  ///< By the block that branches.
  /// Rows mostly have one length. These are the blocks that test a counter against it, and those that make sure.
  std::unordered_map<const Block*, Node*> agreed;
  std::unordered_map<const Block*, Node*> agreements;

 private:
  [[nodiscard]] uint32_t copiesOf(const Node* node) const { return 1U << std::popcount(of(node)); }

  void raise(const Node* node, uint32_t mask) {
    changed_ = changed_ || (mask & ~of(node)) != 0;
    masks_[node] |= mask;
  }

  [[nodiscard]] uint32_t direct(const Node& node) const {
    if (node.op == Op::Parameter) return node.value == 0 ? kByRow : node.value == 1 ? kByColumn : 0;
    if (node.op == Op::Greatest) return 0;
    if (node.op == Op::Branch && agreed.contains(node.block)) return 0;
    uint32_t mask = 0;
    for (const Node* operand : node.in) mask |= of(operand);
    return mask;
  }

  bool addRegion(Block* start) {
    Region region;
    std::map<size_t, Block*> front;
    for (Block* block = start; block == start || !front.empty();) {
      if (block->successors.empty()) return false;
      if (block != start) region.blocks.push_back(block);
      for (Block* next : block->successors) {
        const bool within = flow_.loopOf(next) == flow_.loopOf(start) && flow_.dominates(start, next);
        if (!within || order_.at(next) <= order_.at(block)) return false;
        front.emplace(order_.at(next), next);
      }
      block = region.join = front.extract(front.begin()).mapped();
    }
    for (const Node* phi : region.join->phis()) raise(phi, kByPoint);
    apart_.insert(region.blocks.begin(), region.blocks.end());
    regions.emplace(start, std::move(region));
    changed_ = true;
    return true;
  }

  [[nodiscard]] double runsOf(const Loop* loop) const {
    if (!loop) return 1;
    const auto counted = findCounter(flow_, *loop);
    const bool known = counted && counted->start()->isConstant() && counted->limit->isConstant();
    const double trips = known
                             ? static_cast<double>(counted->limit->value) - static_cast<double>(counted->start()->value)
                             : kUnknownTrips;
    return std::abs(trips) * runsOf(loop->parent);
  }

  [[nodiscard]] uint32_t carried(const Loop& loop) const {
    uint32_t words = 0;
    for (const Node* phi : loop.header->phis()) {
      if (phi->type != Type::Boolean)
        words += copiesOf(phi) * (phi->type == Type::Int || phi->type == Type::Float ? 1 : 2);
    }
    return words;
  }

  Function& point_;
  const ControlFlow flow_;
  std::unordered_map<const Block*, size_t> order_;
  std::unordered_map<const Node*, uint32_t> masks_;
  std::unordered_set<const Block*> apart_;
  bool changed_ = true;
};

class UnrollAndJam {
 public:
  UnrollAndJam(const Function& point, const Dependences& dependences, Function& tile)
      : point_(point), dependences_(dependences), ir_(tile) {}

  void run() {
    for (const Block* block : point_.blocks) {
      if (dependences_.isApart(block)) continue;
      const bool continues = joins_.contains(block);
      ir_.block = continues ? joins_.at(block) : (starts_[block] = ir_.function.addBlock());
      for (const Node* node : block->nodes) {
        if (node == block->terminator())
          finish(*block);
        else if (node->op != Op::Phi || !continues)
          copyForAll(*node);
      }
    }
    for (const Block* block : point_.blocks) {
      if (dependences_.isApart(block)) continue;
      if (!dependences_.regions.contains(block)) connectOut(*block);
      if (joins_.contains(block)) continue;
      connectIn(*block);
      for (const Node* phi : block->phis()) forEachCopy(phi, [&](uint32_t point) { fillPhi(phi, point); });
    }
  }

 private:
  void forEachCopy(const Node* node, const std::function<void(uint32_t)>& visit) const {
    for (uint32_t point = 0; point < kPoints; point++) {
      if ((point & ~dependences_.of(node)) == 0) visit(point);
    }
  }

  Node* valueOf(Node* node, uint32_t point) const {
    return kindOf(node->op) == Kind::Floating ? node : copies_.at(node).at(point & dependences_.of(node));
  }

  void fillPhi(const Node* phi, uint32_t point) {
    for (Node*& operand : copies_.at(phi).at(point)->in) operand = valueOf(operand, point);
  }

  void copyFor(const Node& node, uint32_t point) {
    Node*& copy = copies_[&node].at(point);
    if (node.op == Op::Greatest) {
      copy = valueOf(node.in[0], 0);
      forEachCopy(node.in[0], [&](uint32_t other) { copy = ir_.binary(Op::Max, copy, valueOf(node.in[0], other)); });
      return;
    }
    copy = ir_.append(ir_.function.pool.copy(node));
    if (node.op == Op::Parameter) {
      const int64_t shared = 2 * int64_t{kTileSide} + node.value - 2;
      copy->value = node.value == 0 ? point / kTileSide : node.value == 1 ? kTileSide + point : shared;
    } else if (node.op != Op::Phi) {
      for (Node*& operand : copy->in) operand = valueOf(operand, point);
    }
  }

  void copyForAll(const Node& node) {
    forEachCopy(&node, [&](uint32_t point) { copyFor(node, point); });
  }

  void connectIn(const Block& block) {
    for (const Block* predecessor : block.predecessors)
      starts_.at(&block)->predecessors.push_back(ends_.at(predecessor));
  }

  void connectOut(const Block& block) {
    for (const Block* successor : block.successors) ends_.at(&block)->successors.push_back(starts_.at(successor));
  }

  void finish(const Block& block) {
    if (const auto agreement = dependences_.agreements.find(&block); agreement != dependences_.agreements.end()) {
      Node* length = agreement->second;
      forEachCopy(length, [&](uint32_t point) {
        makeDecline(
            *ir_.append(Op::Guard, Type::Void, {ir_.test(Op::Equal, valueOf(length, point), valueOf(length, 0))}));
      });
    }
    const auto region = dependences_.regions.find(&block);
    if (region == dependences_.regions.end()) {
      copyFor(*block.terminator(), 0);
      ends_[&block] = ir_.block;
      return;
    }
    for (uint32_t point = 0; point < kPoints; point++) runApart(block, region->second, point);
    joins_[region->second.join] = ir_.block;
  }

  void runApart(const Block& start, const Region& region, uint32_t point) {
    copyFor(*start.terminator(), point);
    ends_[&start] = ir_.block;
    auto enter = [&](const Block* block) {
      ir_.block = starts_[block] = ir_.function.addBlock();
      connectIn(*block);
      for (const Node* phi : block->phis()) {
        copyFor(*phi, point);
        fillPhi(phi, point);
      }
    };
    for (const Block* block : region.blocks) {
      enter(block);
      for (const Node* node : block->nodes) {
        if (node->op != Op::Phi) copyFor(*node, point);
      }
      ends_[block] = ir_.block;
    }
    enter(region.join);
    connectOut(start);
    for (const Block* block : region.blocks) connectOut(*block);
  }

  const Function& point_;
  const Dependences& dependences_;
  Builder ir_;
  std::unordered_map<const Node*, std::array<Node*, kPoints>> copies_;
  std::unordered_map<const Block*, Block*> starts_;
  std::unordered_map<const Block*, Block*> ends_;
  std::unordered_map<const Block*, Block*> joins_;  ///< Where the code after a region goes on.
};

}  // namespace

std::unique_ptr<Function> unrollAndJam(Function& point) {
  Dependences dependences(point);
  if (!dependences.settle() || !dependences.pays()) return nullptr;
  auto tile = std::make_unique<Function>(point.pool, point.role, point.name);
  tile->results = point.results;
  tile->parameters = point.parameters;
  tile->parameters.insert(tile->parameters.begin() + 1, kTileSide - 1, point.parameters[1]);
  tile->parameters.insert(tile->parameters.begin(), kTileSide - 1, point.parameters[0]);
  UnrollAndJam(point, dependences, *tile).run();
  return tile;
}

}  // namespace sunda::passes
